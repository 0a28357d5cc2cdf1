"""What the hidden tests of the coding tasks share. It runs in the sandbox, beside the project."""
