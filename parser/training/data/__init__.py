"""What training learns from: treebanks, silver data, vectors and pretrained encoders."""
