"""Trains a model from treebanks, and prepares unlabeled text for that."""
