"""The one training loop, with its learners, optimisers and checkpoints."""
