-- A sweep's spending is summed from this index, without reading the replies.
DROP INDEX store.calls_model_id_idx;
CREATE INDEX calls_model_id_idx ON store.calls (model_id) INCLUDE (cost_usd, reused_from);
