"""Universal Dependencies: the names of its treebanks, and fetching them."""
