"""What `improve` plans and has found."""
