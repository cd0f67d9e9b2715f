"""Numbers that are part of the encoder's definition, and that both engines need."""

import numpy as np

# An LSTM's gates, in the order write, forget, read, candidate. The forget gate has a built-in bias.
GATE_SCALES = np.array([0.5, 0.5, 0.5, 1], np.float32)
GATE_BIASES = np.array([0, 1, 0, 0], np.float32)
# Of the tag on the chain, as the other columns read it. Adam moves a weight slowly, and this one
# input should be able to veto.
CHAIN_TAG_SCALE = 8.0
HEAD_SIZE = 64  # of the vectors by which each word picks its head in training
