"""Telling the masks in a folder from the images that they belong to."""

import re
from collections import Counter
from itertools import compress
from pathlib import Path

import numpy as np

from tumorlab.io.images.decode import read_image
from tumorlab.io.images.levels import WHITE
from tumorlab.io.outcome import NEGATIVE_WORD, POSITIVE_WORD
from tumorlab.runtime.parallel import parallel_map

MASK_WORD = re.compile(
    r"(?<![a-z])(masks?|segs?|segmentations?|ground[ _-]?truths?|gt|superpixels)(?![a-z])", re.I
)
# These also name real pictures, so such a file's pixels are looked at.
DOUBTFUL_WORD = re.compile(r"(?<![a-z])(labels?|rois?|anno\w*|contours?|outlines?)(?![a-z])", re.I)
# A folder such as "images and masks" holds both.
MIXED_FOLDER = re.compile(r"[^/]*((?<![a-z])(and|with|without|no)(?![a-z])|[&+])[^/]*/", re.I)
SEPARATOR = re.compile(r"[-_ .]")
MAX_MASK_VALUES = 8


def find_masks(folder: Path, files: list[Path]) -> set[Path]:
    """A mask says so in its name, or is named after another picture and looks like an outline."""
    stems = {file.stem.casefold() for file in files}
    paths = {file: file.relative_to(folder).as_posix() for file in files}
    named = {file for file in files if MASK_WORD.search(paths[file])}
    doubtful = named | {f for f in files if DOUBTFUL_WORD.search(paths[f]) or _extends(f, stems)}
    # "GT" may be a patient's initials, so only the plainest word is enough on its own.
    plain = {file for file in named if "mask" in MIXED_FOLDER.sub("", paths[file]).lower()}
    plain = plain if len(plain) < len(files) else set()
    looked_at = sorted(doubtful - plain)
    found = plain | set(compress(looked_at, parallel_map(_looks_like_mask, looked_at)))
    return found | _outline_series({file: paths[file] for file in files if file not in found})


def _outline_series(paths: dict[Path, str]) -> set[Path]:
    """Masks under any name: a series of outlines, numbered like a series of pictures."""
    series: dict[str, dict[tuple[str, ...], Path]] = {}
    for file, path in paths.items():
        words = re.sub(r"[\W_]", " ", str(Path(path).parent).lower())
        classes = POSITIVE_WORD.findall(words) + NEGATIVE_WORD.findall(words)
        number = (*re.findall(r"\d+", path), *classes)
        series.setdefault(re.sub(r"\d+", "0", path), {})[number] = file
    long = [files for files in series.values() if len(files) > 1]
    uses = Counter(number for files in long for number in files)
    paired = [list(files.values()) for files in long if all(uses[n] > 1 for n in files)]
    # The first file spares decoding a series of real pictures.
    outlines = [files for files in paired if _is_outline(files[0])]
    masks = {file for files in outlines if all(map(_looks_like_mask, files)) for file in files}
    return masks if len(outlines) < len(long) else set()


def _is_outline(file: Path) -> bool:
    """A few broad shapes on black."""
    is_black = np.atleast_3d(read_image(file).array).max(axis=2) < WHITE // 16
    edges = (is_black[1:] != is_black[:-1]).sum() + (is_black[:, 1:] != is_black[:, :-1]).sum()
    return bool(is_black.mean() > 0.2 and edges < is_black.size / 10) and _looks_like_mask(file)


def _extends(file: Path, stems: set[str]) -> bool:
    stem = file.stem.casefold()
    cuts = (match.start() for match in SEPARATOR.finditer(stem))
    return any(stem[:cut] in stems or stem[cut + 1 :] in stems for cut in cuts)


def _looks_like_mask(file: Path) -> bool:
    pixels = read_image(file).array[::2, ::2]
    if np.count_nonzero(np.bincount(pixels.ravel())) <= MAX_MASK_VALUES:
        return True
    # JPEG blurs an outline's edge, and leaves the rest black or white.
    is_black, is_white = pixels < WHITE // 16, pixels > WHITE - WHITE // 16
    return bool((is_black | is_white).mean() > 0.995 and is_white.any())
