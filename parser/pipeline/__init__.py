"""A trained model: its components, and how it is loaded, saved and run."""
