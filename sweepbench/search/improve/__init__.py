"""Searches for better texts, and tests the finalist on tasks that the search never saw.

Nothing here touches a fleet. It is all a function of the seed and of what a `Runner` answers, so
a command that was killed gets back to where it was by asking for the same runs again.
"""
