"""The blocks of features, by name. A method reads some of them."""

from collections.abc import Callable
from functools import cache

import numpy as np

from tumorlab.imaging import intensity, mammogram, shape, texture
from tumorlab.imaging.roi import ImageROI
from tumorlab.io.imaging import Outline
from tumorlab.runtime.arrays import Floats

HAND_MADE = ("texture", "intensity", "shape")
type Named = Callable[[ImageROI], dict[str, float]]
NAMED: dict[str, Named] = {
    "texture": texture.texture,
    "intensity": intensity.intensity,
    "shape": shape.shape,
    "basic texture": texture.bcicm_texture,
    "cleaned texture": mammogram.cleaned_texture,
}


def _function(block: str, outline: Outline) -> Named:
    if block == "shape" and outline != "mask":
        return shape.size if outline else lambda scene: {}
    return NAMED[block]


def measure_block(block: str, scene: ImageROI, outline: Outline) -> Floats:
    """Any block but the encoder's."""
    if block == "pixels":
        return mammogram.network_pixels(scene)
    return np.array(list(_function(block, outline)(scene).values()), np.float64)


@cache
def column_names(block: str, width: int, outline: Outline) -> list[str]:
    blank = ImageROI(np.zeros((4, 4), np.uint16), np.ones((4, 4), bool) if outline else None)
    own = _function(block, outline)(blank) if block in NAMED else range(width)
    return [f"{block.replace(' ', '_')}_{name}" for name in own]
