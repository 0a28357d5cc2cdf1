"""The other side of a conversation: fixed messages, or a model that plays the user."""
