"""Code that is not stored, but runs where it is: its fingerprint, and the check against that."""
