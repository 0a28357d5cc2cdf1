"""JSON Schema as tools really use it: older drafts, and patterns from other languages."""
