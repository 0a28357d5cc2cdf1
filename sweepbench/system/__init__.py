"""What sweepbench needs of the machine: programs, packages, files, processes and logs."""
