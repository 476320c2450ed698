"""What a picture's file says of itself, before any pixel is decoded."""

from dataclasses import dataclass
from pathlib import Path

from tumorlab.errors import InputError
from tumorlab.io.images.kinds import SLIDE_REMEDY, VOLUME_REMEDY
from tumorlab.io.limits import MAX_PIXELS, check_limit


@dataclass(frozen=True)
class Header:
    width: int
    height: int
    format: str
    n_frames: int = 1
    scanner: str = ""
    patient: str = ""

    def check(self, path: Path) -> None:
        check_limit(str(path), self.width * self.height, MAX_PIXELS, "pixels", SLIDE_REMEDY)
        if self.n_frames > 1:
            raise InputError(
                f"{path} is a volume or a film of {self.n_frames:,} frames. {VOLUME_REMEDY}"
            )
