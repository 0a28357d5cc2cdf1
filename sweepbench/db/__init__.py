"""Tables, and one function per guarded state change."""
