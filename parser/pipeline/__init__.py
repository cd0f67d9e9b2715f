"""A trained model: its folder, and the steps of a parse around an `Engine`."""
