"""The values that parameters commonly take."""

from tumorlab.options.allowed import Allowed, Between, OneOf

__all__ = ["Allowed", "Between", "OneOf"]
POSITIVE = Between(1e-9, 1e9)
COUNT = Between(1, whole=True)
SHARE = Between(1e-3, 1)
FLAG = OneOf((True, False))
