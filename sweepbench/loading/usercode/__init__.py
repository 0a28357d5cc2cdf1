"""Users' Python: captured with its imports, stored, and run again on a worker."""
