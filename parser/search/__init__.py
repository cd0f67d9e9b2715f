"""Decoders. The beam search and its readers are public: see docs/building_blocks.md."""

from parser.search.beam import beam_search
from parser.search.trellis import Path, Trellis, follow, read_actions, read_trees

__all__ = ["Path", "Trellis", "beam_search", "follow", "read_actions", "read_trees"]
