"""Readers and writers of files, and treebank downloads."""
