-- No CASCADE: if a user has built a view on these, Postgres names it and nothing is dropped.
DROP VIEW
    public.sweeps, public.runs, public.model_calls, public.tool_calls,
    public.verdicts, public.all_verdicts,
    public.pass_rates, public.pass_rates_by_task_class, public.pass_rates_by_task_type,
    public.pass_rates_by_tag, public.pass_rates_by_criterion,
    public.pass_rates_by_trajectory_length, public.pass_k,
    public.failure_reasons, public.tool_failures, public.metrics_by_task_class,
    store.rates, store.grouped_runs, store.named_cells;

DROP AGGREGATE store.product(numeric);

DROP FUNCTION store.multiply, store.read_task, store.rate_interval, store.student_t;
