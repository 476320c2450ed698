"""One case's picture and outline, decoded once for every kind of feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tumorlab.errors import InputError
from tumorlab.imaging.planes import Plane, grey_of, scaled, signed_distance
from tumorlab.io.images.cases import Case
from tumorlab.io.images.decode import read_mask, read_pixels
from tumorlab.io.images.levels import WHITE, Pixels
from tumorlab.runtime.arrays import Mask

# Hand-made features see at most this many pixels along a side.
LONGEST_SIDE = 1024
# They see a lesion in a square this many times its size.
CONTEXT = 2.0
SMALLEST_EXTENT = 24
MIN_PIXELS, MIN_PAIRS = 4, 2
type Window = tuple[slice, slice]


@dataclass(frozen=True)
class ImageROI:
    """`outline` is None where the whole picture is the case."""

    pixels: Pixels
    outline: Mask | None = None
    has_several_labels: bool = False

    @classmethod
    def of(cls, case: Case) -> ImageROI:
        pixels = read_pixels(case.image)
        if case.masks:
            outline, has_several_labels = _read_masks(case, pixels.shape[:2])
            scene, what = cls(pixels, outline, has_several_labels), f"The mask {case.masks[0]}"
        elif case.region:
            scene, what = cls(pixels, _disc(case, *pixels.shape[:2])), f"The region in {case.image}"
        else:
            scene, what = cls(pixels), f"The picture {case.image}"
        mask = scene.whole_mask
        n_pairs = np.count_nonzero(mask[1:] & mask[:-1]) + np.count_nonzero(
            mask[:, 1:] & mask[:, :-1]
        )
        if np.count_nonzero(mask) < MIN_PIXELS or n_pairs < MIN_PAIRS:
            raise InputError(
                f"{what} is too small to measure: it has {np.count_nonzero(mask)} of the "
                f"{MIN_PIXELS} pixels needed, and they must adjoin. Correct it, or remove it."
            )
        return scene

    @property
    def whole_mask(self) -> Mask:
        return np.ones(self.pixels.shape[:2], bool) if self.outline is None else self.outline

    @cached_property
    def bounds(self) -> tuple[int, int, int, int]:
        """The outline's first row, the one past its last, and the same for its columns."""
        rows, columns = (np.flatnonzero(self.whole_mask.any(axis=axis)) for axis in (1, 0))
        return int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1

    def square(self, context: float) -> tuple[int, int, int]:
        """The top, left and side of a square around the outline. It may pass the picture's edge."""
        top, bottom, left, right = self.bounds
        side = round(context * max(bottom - top, right - left, SMALLEST_EXTENT))
        return (top + bottom - side) // 2, (left + right - side) // 2, side

    def window(self, context: float) -> Window:
        if self.outline is None:
            return slice(None), slice(None)
        top, left, side = self.square(context)
        return slice(max(top, 0), top + side), slice(max(left, 0), left + side)

    @cached_property
    def zoom(self) -> float:
        return min(1.0, LONGEST_SIDE / max(self.pixels[self.window(CONTEXT)].shape[:2]))

    @cached_property
    def planes(self) -> dict[str, Plane]:
        """Brightness from 0 to 1 and, where there is colour, its two opponent axes."""
        view = scaled(self.pixels[self.window(CONTEXT)], self.zoom) / np.float32(WHITE)
        if view.ndim == 2:
            return {"grey": view}
        red, green, blue = np.moveaxis(view, 2, 0)
        return {
            "grey": grey_of(view),
            "redgreen": red - green,
            "blueyellow": blue - (red + green) / 2,
        }

    @cached_property
    def inside(self) -> Mask:
        """The outline, on the `planes`."""
        if self.outline is None:
            return np.ones(self.planes["grey"].shape, bool)
        return scaled(np.ascontiguousarray(self.outline[self.window(CONTEXT)]), self.zoom)

    @cached_property
    def distance(self) -> Plane:
        return signed_distance(self.inside)

    @cached_property
    def band_width(self) -> float:
        return max(3.0, 0.25 * float(np.sqrt(np.count_nonzero(self.inside) / np.pi)))

    @cached_property
    def margin(self) -> Mask:
        """A band on both sides of the outline's edge."""
        return np.abs(self.distance) <= self.band_width

    @cached_property
    def around(self) -> Mask:
        return (self.distance > 0) & (self.distance <= 3 * self.band_width)


def _read_masks(case: Case, shape: tuple[int, ...]) -> tuple[Mask, bool]:
    outline, has_several_labels = np.zeros(shape, bool), False
    for path in case.masks:
        if path == case.image:
            raise InputError(f"{path} is given as its own mask. Write the mask's folder too.")
        values = read_mask(path)
        if values.shape[:2] != shape:
            raise InputError(
                f"The mask {path} is {values.shape[1]}x{values.shape[0]} pixels, but its image "
                f"{case.image} is {shape[1]}x{shape[0]}. Export the mask at the image's size."
            )
        values = values if values.ndim == 2 else values.max(axis=2)
        is_inside = values > 0
        has_several_labels |= bool((values[is_inside] != values.max()).any())
        outline |= is_inside
    return outline, has_several_labels


def _disc(case: Case, height: int, width: int) -> Mask:
    x, y, radius = case.region
    if not (0 <= x <= width and 0 <= y <= height and radius >= 0):
        raise InputError(
            f"The region at x={x:g}, y={y:g} with radius {radius:g} is outside {case.image}, which "
            f"is {width}x{height} pixels. Give pixels from the top left corner."
        )
    return (np.arange(width) - x) ** 2 <= radius**2 - (np.arange(height)[:, None] - y) ** 2
