ALTER TABLE store.budgets
    DROP COLUMN largest_reservation_usd, DROP COLUMN costliest_run_usd, DROP COLUMN spent_reason;
