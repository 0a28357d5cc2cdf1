"""Plain records: sweeps, models, tasks and domains. `loading` reads them from files."""
