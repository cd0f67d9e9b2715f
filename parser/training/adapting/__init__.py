"""Learning from a few corrections: continuing a model, and completing partial annotation."""
