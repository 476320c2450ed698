"""One case's image and region of interest, decoded once for every kind of feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tumorlab.errors import InputError
from tumorlab.imaging.planes import Plane, grey_of, scaled, signed_distance
from tumorlab.io.images.cases import Case
from tumorlab.io.images.decode import read_image, read_mask
from tumorlab.io.images.image import IntensityImage, format_size
from tumorlab.io.images.levels import WHITE
from tumorlab.runtime.arrays import Mask

# Hand-made features see at most this many pixels along a side.
MAX_SIDE = 1024
# They see a lesion in a square this many times its size.
CONTEXT = 2.0
MIN_EXTENT = 24
MIN_PIXELS, MIN_PAIRS = 4, 2
type Window = tuple[slice, ...]


@dataclass(frozen=True)
class ImageROI:
    """An image and its region of interest. `mask` is None where the whole image is the case.

    Its bounds and windows have any number of axes. Its `planes`, and the zones on them, are flat.
    """

    image: IntensityImage
    mask: Mask | None = None
    has_several_labels: bool = False

    @classmethod
    def of(cls, case: Case) -> ImageROI:
        image = read_image(case.image)
        if case.masks:
            roi, what = cls(image, *_read_masks(case, image.shape)), f"The mask {case.masks[0]}"
        elif case.region:
            roi, what = cls(image, _ball(case, image.shape)), f"The region in {case.image}"
        else:
            roi, what = cls(image), f"The picture {case.image}"
        mask = roi.whole_mask
        along_axes = (mask.swapaxes(0, axis) for axis in range(mask.ndim))
        n_pairs = sum(np.count_nonzero(along[1:] & along[:-1]) for along in along_axes)
        if (n_pixels := np.count_nonzero(mask)) < MIN_PIXELS or n_pairs < MIN_PAIRS:
            message = (
                f"{what} is too small to measure: it has {n_pixels} of the {MIN_PIXELS} pixels "
                "needed, and they must adjoin. Correct it, or remove it."
            )
            raise InputError(message, "too_few", values=[case.name])
        return roi

    @property
    def whole_mask(self) -> Mask:
        return np.ones(self.image.shape, bool) if self.mask is None else self.mask

    @cached_property
    def bounds(self) -> list[range]:
        """What the mask spans along each axis."""
        mask, axes = self.whole_mask, set(range(len(self.image.shape)))
        spans = (np.flatnonzero(mask.any(axis=tuple(axes - {axis}))) for axis in sorted(axes))
        return [range(span[0], span[-1] + 1) for span in spans]

    def cube(self, context: float) -> list[range]:
        """A square or a cube of pixels around the mask. It may pass the image's edge."""
        side = round(context * max(*map(len, self.bounds), MIN_EXTENT))
        starts = ((span.start + span.stop - side) // 2 for span in self.bounds)
        return [range(start, start + side) for start in starts]

    def window(self, context: float) -> Window:
        spans = map(range, self.image.shape) if self.mask is None else self.cube(context)
        return tuple(slice(max(span.start, 0), span.stop) for span in spans)

    @cached_property
    def zoom(self) -> float:
        window = self.window(CONTEXT)
        return min(1.0, MAX_SIDE / max(self.image.array[window].shape[: len(window)]))

    @cached_property
    def planes(self) -> dict[str, Plane]:
        """Brightness from 0 to 1 and, where there is colour, its two opponent axes."""
        view = scaled(self.image.array[self.window(CONTEXT)], self.zoom) / np.float32(WHITE)
        if not self.image.has_channels:
            return {"grey": view}
        red, green, blue = np.moveaxis(view, 2, 0)
        opponents = {"redgreen": red - green, "blueyellow": blue - (red + green) / 2}
        return {"grey": grey_of(view)} | opponents

    @cached_property
    def inside(self) -> Mask:
        """The mask, on the `planes`."""
        if self.mask is None:
            return np.ones(self.planes["grey"].shape, bool)
        return scaled(np.ascontiguousarray(self.mask[self.window(CONTEXT)]), self.zoom)

    @cached_property
    def distance(self) -> Plane:
        return signed_distance(self.inside)

    @cached_property
    def band_width(self) -> float:
        return max(3.0, 0.25 * float(np.sqrt(np.count_nonzero(self.inside) / np.pi)))

    @cached_property
    def margin(self) -> Mask:
        """A band on both sides of the mask's edge."""
        return np.abs(self.distance) <= self.band_width

    @cached_property
    def around(self) -> Mask:
        return (self.distance > 0) & (self.distance <= 3 * self.band_width)


def _read_masks(case: Case, shape: tuple[int, ...]) -> tuple[Mask, bool]:
    mask, has_several_labels = np.zeros(shape, bool), False
    for path in case.masks:
        if path == case.image:
            message = f"{path} is given as its own mask. Write the mask's folder too."
            raise InputError(message, "bad_values", values=[case.name])
        labels = read_mask(path).array
        if labels.shape != shape:
            message = (
                f"The mask {path} is {format_size(labels.shape)} pixels, but its image "
                f"{case.image} is {format_size(shape)}. Export the mask at the image's size."
            )
            raise InputError(message, "bad_values", values=[case.name])
        is_inside = labels > 0
        has_several_labels |= bool((labels[is_inside] != labels.max()).any())
        mask |= is_inside
    return mask, has_several_labels


def _ball(case: Case, shape: tuple[int, ...]) -> Mask:
    """A region gives x first, and an array has it last."""
    *centre, radius = case.region
    if radius < 0 or not all(0 <= at <= size for at, size in zip(centre[::-1], shape, strict=True)):
        place = ", ".join(f"{axis}={at:g}" for axis, at in zip("xyz", centre, strict=False))
        message = (
            f"The region at {place} with radius {radius:g} is outside {case.image}, which is "
            f"{format_size(shape)} pixels. Give pixels from the top left corner."
        )
        raise InputError(message, "bad_values", values=[case.name])
    *others, across = map(np.subtract, np.indices(shape, sparse=True), centre[::-1], strict=True)
    return across**2 <= radius**2 - sum(offset**2 for offset in others)
