"""The figures and tests behind the report of one sweep."""
