"""The blocks that `features` always writes."""

HAND_MADE = ("texture", "intensity", "shape")
