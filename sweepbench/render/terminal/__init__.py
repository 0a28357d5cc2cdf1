"""What each command prints, one file for each."""
