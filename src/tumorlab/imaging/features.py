"""What measuring gives, for those who only read it."""

from dataclasses import dataclass

from tumorlab.imaging.fingerprints import ImageFingerprints
from tumorlab.io.schema import ColumnType
from tumorlab.runtime.arrays import Floats


@dataclass(frozen=True)
class Measured:
    columns: list[ColumnType]
    X: Floats
    fingerprints: ImageFingerprints
