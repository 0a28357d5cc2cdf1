"""The pages of the viewer. Each is a function that turns a `Visit` into a response."""
