"""The agent designs that come with sweepbench."""
