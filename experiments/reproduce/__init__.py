"""The paper's grid of experiments, and the runner that works through it."""
