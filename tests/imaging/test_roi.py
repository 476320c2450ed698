"""An image's type and a region's geometry, on volumes."""

from pathlib import Path

import numpy as np
import pytest

from tumorlab import InputError
from tumorlab.imaging import roi as module
from tumorlab.imaging.catalogue import extractor_named
from tumorlab.imaging.declaration import Extractor
from tumorlab.imaging.roi import ImageROI
from tumorlab.io.images.cases import Case
from tumorlab.io.images.image import IntensityImage, LabelMap, Spacing

SHAPE = (40, 60, 80)
VOLUME = IntensityImage(np.zeros(SHAPE, np.int16), Spacing((2.5, 0.5, 0.5), "mm"), unit="HU")


@pytest.fixture
def roi_of(monkeypatch):
    """The readers refuse volumes, so these stand in for them."""

    def read(labels=None, region=()):
        monkeypatch.setattr(module, "read_image", lambda path: VOLUME)
        monkeypatch.setattr(module, "read_mask", lambda path: LabelMap(labels))
        masks = () if labels is None else (Path("mask"),)
        return ImageROI.of(Case("scan", Path("scan"), masks, region))

    return read


def labelled(where):
    labels = np.zeros(SHAPE, np.uint8)
    labels[where] = 1
    return labels


def test_channels_are_no_spatial_axis():
    array = np.zeros((4, 5, 3))
    assert IntensityImage(array).shape == (4, 5, 3)
    assert IntensityImage(array, has_channels=True).shape == (4, 5)


def test_the_window_is_a_cube_around_the_mask_cut_at_the_edge(roi_of):
    roi = roi_of(labelled(np.s_[2:6, 20:50, 70:80]))
    assert roi.bounds == [range(2, 6), range(20, 50), range(70, 80)]
    assert roi.cube(1.0) == [range(-11, 19), range(20, 50), range(60, 90)]
    assert roi.image.array[roi.window(1.0)].shape == (19, 30, 20)
    assert VOLUME.array[roi_of().window(1.0)].shape == SHAPE


def test_a_region_is_a_ball_with_x_first(roi_of):
    roi = roi_of(region=(70, 30, 10, 5))
    assert roi.bounds == [range(5, 16), range(25, 36), range(65, 76)]
    assert roi.mask.sum() == pytest.approx(4 / 3 * np.pi * 5**3, rel=0.03)
    with pytest.raises(InputError, match=r"x=10, y=30, z=70 .* 80x60x40"):
        roi_of(region=(10, 30, 70, 5))


@pytest.mark.parametrize("line", [np.s_[:4, 9, 9], np.s_[9, :4, 9], np.s_[9, 9, :4]])
def test_pixels_may_adjoin_along_any_axis(roi_of, line):
    assert roi_of(labelled(line)).mask.sum() == 4


def test_scattered_pixels_and_a_mask_of_another_depth_are_refused(roi_of):
    with pytest.raises(InputError, match="too small") as refused:
        roi_of(labelled(np.s_[::2, ::2, ::2]))
    assert refused.value.kind == "too_few"
    with pytest.raises(InputError, match=r"80x60x39 pixels.* is 80x60x40"):
        roi_of(labelled(np.s_[:])[1:])


def test_an_extractor_takes_only_the_axes_that_it_declares(roi_of):
    def volume(roi):
        return {"mm3": roi.mask.sum() * np.prod(roi.image.spacing.steps)}

    roi = roi_of(labelled(np.s_[:2, :4, :4]))
    assert Extractor("volume", 1, volume, max_axes=3).measure(roi) == [20]
    with pytest.raises(InputError, match="'texture' takes images of up to 2 axes, not 3"):
        extractor_named("texture").measure(roi)
