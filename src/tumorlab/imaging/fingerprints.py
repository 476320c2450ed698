"""The little that the audit needs to know of each picture."""

import hashlib
from dataclasses import dataclass

import cv2
import numpy as np

from tumorlab.imaging.planes import Plane, grey_of, resized
from tumorlab.imaging.roi import ImageROI
from tumorlab.runtime.arrays import Floats, Ints, Mask

THUMBNAIL_SIDE = 24
# The share cut from each edge, so that a cropped copy matches one of the thumbnails.
TRIMS = (0.0, 0.025, 0.05, 0.08)


def fingerprint(roi: ImageROI) -> Floats:
    grey = grey_of(roi.image.array)
    region = grey if roi.mask is None else grey[roi.mask]
    # Six bytes fit a float exactly.
    digest = int.from_bytes(hashlib.sha256(np.ascontiguousarray(roi.image.array).data).digest()[:6])
    facts = digest, roi.image.has_channels, region.min() == region.max(), roi.has_several_labels
    small = resized(grey, 200, 200).astype(np.float32)
    trimmed = (small[cut : 200 - cut, cut : 200 - cut] for cut in (round(200 * t) for t in TRIMS))
    return np.append(np.array(facts, np.float64), [_detail(part) for part in trimmed])


def _detail(grey: Plane) -> Plane:
    """A thumbnail without its shading and its long edges, which all scans of an organ share."""
    thumbnail = resized(grey, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    detail = thumbnail - (cv2.medianBlur(thumbnail, 3) + cv2.medianBlur(thumbnail, 5)) / 2
    detail /= np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 1.5)) + np.ptp(thumbnail) / 500 + 1
    detail -= detail.mean()
    return detail / (np.linalg.norm(detail) + 1e-9)


@dataclass(frozen=True)
class ImageFingerprints:
    """One entry for each case. Pictures with the same pixels have the same digest."""

    digests: Ints
    is_colour: Mask
    is_flat: Mask
    has_several_labels: Mask
    thumbnails: Floats

    @classmethod
    def of(cls, rows: Floats) -> ImageFingerprints:
        thumbnails = rows[:, 4:].reshape(len(rows), -1, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
        is_colour, is_flat, has_several_labels = rows[:, 1:4].T > 0
        return cls(rows[:, 0].astype(np.int64), is_colour, is_flat, has_several_labels, thumbnails)

    def warnings(self) -> dict[str, Mask]:
        return {
            "is flat, with no texture to measure": self.is_flat,
            "has a mask of several values; all but zero count as inside": self.has_several_labels,
        }
