"""Sentences and their trees."""
