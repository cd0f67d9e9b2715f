"""From the result files of `experiments.reproduce` to docs/findings.md and its figures."""
