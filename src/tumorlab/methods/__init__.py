"""The named methods, and the procedure that tunes, calibrates and fits any of them."""

from tumorlab.methods.classifier import MethodClassifier

__all__ = ["MethodClassifier"]
