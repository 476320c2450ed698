"""Telling the masks in a folder from the images that they belong to."""

import re
from pathlib import Path

import numpy as np

from tumorlab.io.images.decode import read_pixels
from tumorlab.io.images.levels import WHITE
from tumorlab.runtime.parallel import parallel_map

MASK_WORD = re.compile(
    r"(?<![a-z])(masks?|segs?|segmentations?|ground[ _-]?truths?|gt|superpixels)(?![a-z])", re.I
)
# These also name real pictures, so such a file's pixels are looked at.
DOUBTFUL_WORD = re.compile(r"(?<![a-z])(labels?|rois?|anno\w*|contours?|outlines?)(?![a-z])", re.I)
SEPARATOR = re.compile(r"[-_ .]")
MOST_MASK_VALUES = 8


def find_masks(folder: Path, files: list[Path]) -> set[Path]:
    """A mask says so in its name, or is named after another picture and looks like an outline."""
    stems = {file.stem.casefold() for file in files}
    paths = {file: file.relative_to(folder).as_posix() for file in files}
    named = {file for file in files if MASK_WORD.search(paths[file])}
    doubtful = [
        file
        for file in files
        if file in named or DOUBTFUL_WORD.search(paths[file]) or _extends(file.stem, stems)
    ]
    # "GT" may be a patient's initials, so only the plainest word is enough on its own.
    plain = {file for file in named if "mask" in paths[file].lower()}
    doubtful = [file for file in doubtful if file not in plain or len(plain) == len(files)]
    looks = parallel_map(_looks_like_mask, doubtful)
    found = {file for file, is_mask in zip(doubtful, looks, strict=True) if is_mask}
    return found | (plain if len(plain) < len(files) else set())


def _extends(stem: str, stems: set[str]) -> bool:
    stem = stem.casefold()
    cuts = (match.start() for match in SEPARATOR.finditer(stem))
    return any(stem[:cut] in stems or stem[cut + 1 :] in stems for cut in cuts)


def _looks_like_mask(file: Path) -> bool:
    pixels = read_pixels(file)[::2, ::2]
    if np.count_nonzero(np.bincount(pixels.ravel())) <= MOST_MASK_VALUES:
        return True
    # JPEG blurs an outline's edge, and leaves the rest black or white.
    is_black, is_white = pixels < WHITE // 16, pixels > WHITE - WHITE // 16
    return bool((is_black | is_white).mean() > 0.995 and is_white.any())
