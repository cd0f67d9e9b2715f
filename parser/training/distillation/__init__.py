"""`distill`: a fast model that learns from a transformer's parses of plain text."""
