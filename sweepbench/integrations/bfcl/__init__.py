"""The Berkeley Function Calling Leaderboard as datasets."""
