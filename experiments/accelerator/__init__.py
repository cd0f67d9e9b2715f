"""Checks and times training and parsing on whatever devices JAX finds. It needs no network."""
