-- Postgres cannot take a column out of a view. The migration makes the older views anew.
DROP VIEW public.fault_effects, public.tool_failures, public.replies, public.tool_calls, public.runs;
DROP FUNCTION store.axis_value;
ALTER TABLE store.results DROP COLUMN faults_injected;
