"""Optimisers, the training stages and their checkpoints."""
