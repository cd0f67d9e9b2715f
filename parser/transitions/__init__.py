"""Transition systems: pure state machines for one sentence, and their oracles."""
