"""What a provider's error means: who is to blame, and whether another try can help."""
