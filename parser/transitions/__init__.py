"""Transition systems: pure functions on the state of one sentence. See docs/building_blocks.md."""

from parser.features.actions import LEFT_ARC, REDUCE, RIGHT_ARC, ROOT_ARC, SHIFT, Action, Inventory
from parser.transitions.arc_eager import ArcEager
from parser.transitions.arc_hybrid import ArcHybrid
from parser.transitions.arc_standard import ArcStandard
from parser.transitions.system import TransitionSystem

__all__ = [
    "LEFT_ARC",
    "REDUCE",
    "RIGHT_ARC",
    "ROOT_ARC",
    "SHIFT",
    "SYSTEMS",
    "Action",
    "ArcEager",
    "ArcHybrid",
    "ArcStandard",
    "Inventory",
    "TransitionSystem",
]

SYSTEMS: dict[str, type[TransitionSystem]] = {
    "arc_standard": ArcStandard,
    "arc_hybrid": ArcHybrid,
    "arc_eager": ArcEager,
}
