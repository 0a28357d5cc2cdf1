"""A file for each page of the viewer. Each turns a `Visit` into a response."""
