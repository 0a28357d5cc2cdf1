"""The metered model: limits, budget, retries, faults and prices."""
