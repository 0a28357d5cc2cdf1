"""Runs and scores a domain of tau2-bench, with the code and data that `import tau2` copied."""
