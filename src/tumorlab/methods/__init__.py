"""The named methods, and the procedure that tunes, calibrates and fits any of them."""

from tumorlab.methods.named import MethodClassifier, MethodSurvival

__all__ = ["MethodClassifier", "MethodSurvival"]
