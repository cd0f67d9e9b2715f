"""Lemmas: a table of edit rules, and two linear models for the words that it lacks."""
