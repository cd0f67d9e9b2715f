"""The steps of training. `training.plan` puts them in order."""
