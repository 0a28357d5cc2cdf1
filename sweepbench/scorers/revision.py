"""The revision of the scoring rules, which is stored with each run."""

# Raise this, once in a release, when the same replies could lead to another outcome than before.
# Comparisons and resumed sweeps then warn that their runs were not scored alike.
SCORING_REVISION = 3
