"""Errors, limits, safe files and threads: what every other folder needs."""
