"""Requests and replies in a neutral form, and a folder for each protocol that carries them."""
