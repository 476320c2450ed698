"""A case's features with each part of its picture hidden in turn."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from tumorlab.imaging.declaration import Extractor
from tumorlab.imaging.measure import FeatureConfig, measure_case
from tumorlab.imaging.planes import scaled, usual_range
from tumorlab.imaging.roi import ImageROI, Window
from tumorlab.io.images.cases import Case
from tumorlab.io.schema import ColumnType
from tumorlab.runtime.arrays import Floats

GRID = 4
SHOWN_CONTEXT = 1.5
SHOWN_SIDE = 280


def with_parts_hidden(case: Case, config: FeatureConfig) -> tuple[list[ColumnType], Floats]:
    """A row for each cell of a grid over the shown picture, from the top left."""
    by_block = measure_case(case, config, _occluded, f"hidden {GRID}")
    return config.columns(by_block), np.hstack(by_block)


def shown_picture(case: Case) -> np.ndarray:
    """The lesion with its surroundings, or the whole picture, small and in 8 bits."""
    roi = ImageROI.of(case)
    pixels = roi.image.array[roi.window(SHOWN_CONTEXT)]
    pixels = scaled(np.ascontiguousarray(pixels), SHOWN_SIDE / max(pixels.shape[:2]))
    low, high = usual_range(pixels)
    return (255 * (pixels - low) / max(high - low, 1)).clip(0, 255).astype(np.uint8)


def _occluded(extractor: Extractor, roi: ImageROI, **settings: object) -> Floats:
    cells = list(product(*map(_cut, roi.window(SHOWN_CONTEXT), roi.image.shape, strict=True)))
    if extractor.occlude:
        return extractor.occlude(roi, cells, **settings)
    return np.array([extractor.measure(_painted(roi, cell), **settings) for cell in cells])


def _cut(span: slice, size: int) -> list[slice]:
    edges = np.linspace(*span.indices(size)[:2], GRID + 1).astype(int)
    return [slice(start, max(stop, start + 1)) for start, stop in pairwise(edges)]


def _painted(roi: ImageROI, cell: Window) -> ImageROI:
    """With the cell in its mean colour."""
    pixels = roi.image.array.copy()
    pixels[cell] = pixels[cell].mean(axis=tuple(range(len(cell))))
    return replace(roi, image=replace(roi.image, array=pixels))
