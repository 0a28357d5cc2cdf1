"""CPU per run of sweepbench, Inspect AI and LangSmith, side by side."""
