"""Rate limits that hold across all workers."""
