ALTER TABLE store.budgets
    ADD COLUMN largest_reservation_usd NUMERIC,
    ADD COLUMN costliest_run_usd NUMERIC,
    ADD COLUMN spent_reason TEXT;
