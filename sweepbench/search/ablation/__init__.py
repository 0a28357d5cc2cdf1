"""`explain --ablate`: an experiment that finds which distractors lower a pass rate."""
