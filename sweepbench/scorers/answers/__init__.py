"""Finds a reply's final answer, and compares it with `expected_answer` as a value."""
