"""Second opinions on stored runs: people's labels, and another judge's verdicts."""
