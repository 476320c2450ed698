"""Model formulas, from text to the terms of an equation."""
