-- Few runs have a request from which the gateway left something out, and every report looks for them.
CREATE INDEX results_left_out_idx ON store.results (job_id) WHERE trajectory @? '$[*]."left_out"';
