"""The settings of a model and of its training, and the presets."""
