"""A model that plays the user in a conversation."""
