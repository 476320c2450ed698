"""What a picture's file says of itself, before any pixel is decoded."""

from dataclasses import dataclass

from tumorlab.io.images.image import Spacing


@dataclass(frozen=True)
class Header:
    """`shape` is one frame's as it is stored, before an orientation tag turns it."""

    shape: tuple[int, ...]
    format: str
    n_frames: int = 1
    spacing: Spacing | None = None
    scanner: str = ""
    patient: str = ""
