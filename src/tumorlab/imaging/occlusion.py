"""A case's features with each part of its picture hidden in turn."""

from dataclasses import replace
from functools import cache
from itertools import pairwise, product

import numpy as np

from tumorlab.imaging.encoder import encode
from tumorlab.imaging.measure import FeatureConfig, cached_blocks
from tumorlab.imaging.planes import scaled, usual_range
from tumorlab.imaging.roi import ImageROI, Window
from tumorlab.io.images.cases import Case
from tumorlab.io.schema import ColumnType
from tumorlab.runtime.arrays import Floats, Mask

GRID = 4
SHOWN_CONTEXT = 1.5
SHOWN_SIDE = 280


def with_parts_hidden(case: Case, config: FeatureConfig) -> tuple[list[ColumnType], Floats]:
    """A row for each cell of a grid over the shown picture, from the top left.

    A cell is painted with its mean colour. For the encoder, one pass serves all: the cell is left
    out of its averages.
    """
    scene = cache(lambda: config.scene(case))

    def measure(block: str) -> Floats:
        cells = _cells(scene())
        if block == "encoder" and config.encoder:
            return encode(config.encoder, scene(), [_mask_of(scene(), cell) for cell in cells])[1:]
        return np.array([config.measure(block, _painted(scene(), cell)) for cell in cells])

    by_block = cached_blocks(case, config, config.blocks, measure, f"hidden {GRID}")
    return config.columns([values.shape[1] for values in by_block]), np.hstack(by_block)


def shown_picture(case: Case) -> np.ndarray:
    """The lesion with its surroundings, or the whole picture, small and in 8 bits."""
    scene = ImageROI.of(case)
    pixels = scene.pixels[scene.window(SHOWN_CONTEXT)]
    pixels = scaled(np.ascontiguousarray(pixels), SHOWN_SIDE / max(pixels.shape[:2]))
    low, high = usual_range(pixels)
    return (255 * (pixels - low) / max(high - low, 1)).clip(0, 255).astype(np.uint8)


def _cells(scene: ImageROI) -> list[Window]:
    def cut(part: slice, size: int) -> list[slice]:
        edges = np.linspace(*part.indices(size)[:2], GRID + 1).astype(int)
        return [slice(start, max(stop, start + 1)) for start, stop in pairwise(edges)]

    rows, columns = map(cut, scene.window(SHOWN_CONTEXT), scene.pixels.shape, strict=False)
    return list(product(rows, columns))


def _mask_of(scene: ImageROI, cell: Window) -> Mask:
    mask = np.zeros(scene.pixels.shape[:2], bool)
    mask[cell] = True
    return mask


def _painted(scene: ImageROI, cell: Window) -> ImageROI:
    pixels = scene.pixels.copy()
    pixels[cell] = pixels[cell].mean(axis=(0, 1))
    return replace(scene, pixels=pixels)
