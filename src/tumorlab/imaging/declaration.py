"""How a feature extractor is declared."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tumorlab.errors import InputError
from tumorlab.imaging.roi import ImageROI
from tumorlab.io.images.image import IntensityImage
from tumorlab.runtime.arrays import Floats


@dataclass(frozen=True)
class Extractor:
    """One block of features.

    Attributes
    ----------
    name : str
        What methods and model files call the block. Its columns' names start with it.
    version : int
        Part of the cache's key. Raise it whenever a feature's value or name changes.
    function : callable
        From an `ImageROI` and the settings, to the features by name. It gives the same names for
        every image, or an array if not `is_named`.
    settings : tuple of str
        The fields of `FeatureConfig` that it takes as keywords. Their reprs are part of the key.
    max_axes : int
        The most spatial axes that an image may have.
    occlude : callable, optional
        From an `ImageROI`, windows and the settings, to a row of features with each window hidden.
        Without one, each window is painted over and the image is measured again.
    """

    name: str
    version: int
    function: Callable[..., Any]
    settings: tuple[str, ...] = ()
    is_named: bool = True
    max_axes: int = 2
    occlude: Callable[..., Floats] | None = None

    def measure(self, roi: ImageROI, **settings: object) -> Floats:
        if (n_axes := len(roi.image.shape)) > self.max_axes:
            message = f"{self.name!r} takes images of up to {self.max_axes} axes, not {n_axes}."
            raise InputError(message, "limit", values=[self.name])
        features = self.function(roi, **settings)
        return np.array(list(features.values()) if self.is_named else features, np.float64)

    def feature_names(self, width: int, is_masked: bool, **settings: object) -> list[str]:
        """A blank image gives the names, so they cannot fall out of step with the values."""
        blank = np.zeros((4,) * self.max_axes, np.uint16)
        roi = ImageROI(IntensityImage(blank), blank == 0 if is_masked else None)
        own: Iterable[object] = self.function(roi, **settings) if self.is_named else range(width)
        return [f"{self.name.replace(' ', '_')}_{name}" for name in own]
