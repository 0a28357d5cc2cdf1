"""JSON Schema as tools really use it, which includes older drafts."""
