"""Tests a study's tasks themselves, before any model is measured on them."""
