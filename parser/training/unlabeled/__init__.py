"""Word vectors and silver data from unlabeled text."""
