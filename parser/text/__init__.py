"""Rules over strings: segmenting raw text, expanding multiword tokens, and lemmas."""
