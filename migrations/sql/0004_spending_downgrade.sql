DROP INDEX store.calls_model_id_idx;
CREATE INDEX calls_model_id_idx ON store.calls (model_id);
