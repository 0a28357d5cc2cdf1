DROP INDEX store.results_left_out_idx;
