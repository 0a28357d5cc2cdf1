"""Statistics as pure functions. The unit is the task: 30 tasks with 3 repeats are not 90 samples.

scipy and NumPy are slow to import, so each function that needs one imports it itself.
"""
