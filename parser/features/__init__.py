"""Vocabularies and batches, which turn sentences into arrays."""
