"""Flax modules, linear scorers and the settings that size them."""
