"""The `Engine` that defines every model. It also trains, and runs on accelerators."""
