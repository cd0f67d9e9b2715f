"""Flax networks and hashed linear scorers."""
