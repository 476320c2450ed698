"""A frozen pretrained network's description of an image.

Early layers see texture and late ones see form, so four depths are each averaged over the picture.
A lesion is seen close up, as it is and mirrored, and is also averaged over its outline alone. A
whole picture is seen at two scales.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from inspect import signature
from itertools import product
from threading import Lock
from typing import Any

import numpy as np

from tumorlab.errors import InputError, Option
from tumorlab.imaging.encoder_files import EncoderFiles, find_encoder
from tumorlab.imaging.planes import Plane, resized, usual_range
from tumorlab.imaging.roi import ImageROI, Window
from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.runtime.device import torch_device

SIDE = 224
CLOSE_UP = 1.25
# A whole picture keeps its proportions, with the area of a square of these sides.
WHOLE_SIDES = (168, 336)
MAX_STRETCH = 4.0
N_DEPTHS = 4
IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
_loading = Lock()


def encode(roi: ImageROI, encoder: EncoderFiles) -> Floats:
    return _describe(roi, (), encoder)[0]


def occlude(roi: ImageROI, cells: Sequence[Window], encoder: EncoderFiles) -> Floats:
    """One pass serves all the cells: each is left out of the averages in turn."""
    return _describe(roi, cells, encoder)[1:]


def _describe(roi: ImageROI, hidden: Sequence[Window], encoder: EncoderFiles) -> Floats:
    with _loading:
        network = _load(encoder)
    pools = [np.ones(roi.image.shape, bool)] + ([] if roi.mask is None else [roi.mask])
    weights = [_framed(roi, pool) for pool in pools]
    for cell, pool in product(hidden, pools):
        shown = pool.copy()
        shown[cell] = False
        weights.append(_framed(roi, shown))
    described = [
        np.hstack([_average(grid[:, ::step], weights) for grid in network.grids(view[:, ::step])])
        for view, step in _views(roi)
    ]
    return np.mean(described, axis=0, dtype=np.float64).reshape(1 + len(hidden), -1)


def _framed(roi: ImageROI, values: np.ndarray) -> np.ndarray:
    """A lesion's close-up, with the picture's edge drawn out where the square passes it."""
    for axis, span in enumerate([] if roi.mask is None else roi.cube(CLOSE_UP)):
        values = values.take(span, axis, mode="clip")
    return values


def _views(roi: ImageROI) -> Iterator[tuple[Plane, int]]:
    """Each view as colours from 0 to 1, with -1 if it is to be mirrored."""
    pixels = _framed(roi, roi.image.array)
    low, white = usual_range(pixels)
    # Grey is stretched at both ends; colour keeps its hues.
    black = 0.0 if roi.image.has_channels else low
    tall = np.clip(pixels.shape[0] / pixels.shape[1], 1 / MAX_STRETCH, MAX_STRETCH) ** 0.5
    for side, step in zip(WHOLE_SIDES if roi.mask is None else (SIDE, SIDE), (-1, 1), strict=True):
        height, width = (14 * round(side * factor / 14) for factor in (tall, 1 / tall))
        view = np.atleast_3d(resized(pixels, height, width)) - np.float32(black)
        yield np.broadcast_to((view / max(white - black, 1)).clip(0, 1), (height, width, 3)), step


def _average(grid: Plane, weights: list[Mask]) -> Plane:
    covers = (resized(w.view(np.uint8) * np.uint8(255), *grid.shape[:2]) for w in weights)
    shares = np.array([cover.ravel() for cover in covers], np.float32) + np.float32(1e-3)
    return shares / shares.sum(axis=1, keepdims=True) @ grid.reshape(-1, grid.shape[2])


@dataclass(frozen=True)
class _Network:
    model: Any
    mean: Plane
    deviation: Plane

    def grids(self, view: Plane) -> list[Plane]:
        """At each depth, rows by columns by channels, standardised along the channels."""
        import torch

        colours = torch.from_numpy((view - self.mean) / self.deviation).permute(2, 0, 1)[None]
        any_size = {"interpolate_pos_encoding"} & set(signature(self.model.forward).parameters)
        flags = dict.fromkeys(["output_hidden_states", *any_size], True)
        with torch.inference_mode():
            layers = self.model(colours.to(torch_device()), **flags).hidden_states
            grids = []
            for depth in range(1, N_DEPTHS + 1):
                layer = layers[round(depth * (len(layers) - 1) / N_DEPTHS)][0]
                if layer.ndim == 2:
                    rows, columns = (n // self.model.config.patch_size for n in view.shape[:2])
                    # The tokens before these stand for no place.
                    layer = layer[-rows * columns :].reshape(rows, columns, -1)
                else:
                    layer = layer.permute(1, 2, 0)
                grids.append(torch.layer_norm(layer, layer.shape[-1:]).cpu().numpy())
        return grids


@lru_cache(maxsize=1)
def _load(files: EncoderFiles) -> _Network:
    import transformers

    if not files.folder.is_dir():
        # A worker on another machine has its own download.
        files = find_encoder(files.name, files.revision)
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        model, report = transformers.AutoModel.from_pretrained(
            files.folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype="float32",
            output_loading_info=True,
        )
        # Missing weights would be drawn at random, afresh in each run. No pooler is used.
        if any("pooler" not in name for name in report["missing_keys"]):
            raise ValueError("some of its weights are missing")
        preparation = files.folder / "preprocessor_config.json"
        stated = json.loads(preparation.read_bytes()) if preparation.exists() else {}
        mean, deviation = (np.array(stated.get(k, IMAGENET[k]), np.float32) for k in IMAGENET)
        vision = getattr(model, "vision_model", model)
        network = _Network(vision.eval().to(torch_device()), mean, deviation)
        network.grids(np.zeros((56, 70, 3), np.float32))
    except Exception as error:
        raise InputError(
            t"{files.name} cannot be used as an image encoder ({str(error)[:200]}). Name a vision "
            t"transformer or a convolutional network with {Option('encoder')}, or leave the "
            t"option out.",
            "unreadable_file",
        ) from error
    return network
