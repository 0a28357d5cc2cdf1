"""A sweep's report as one page that needs no network."""
