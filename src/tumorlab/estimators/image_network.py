"""ML-DSTnet's convolutional network. PyTorch trains it; NumPy alone scores it."""

import math
from itertools import pairwise
from typing import Any, override

import numpy as np

from tumorlab.errors import InputError
from tumorlab.estimators.base import Classifier, Seed, parameter, with_parameters
from tumorlab.options.allowed import COUNT
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.device import torch_device
from tumorlab.runtime.extras import require_extra
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.linear import Affine
from tumorlab.scoring.network import ConvolutionBlock

CHANNELS = (1, 8, 16, 32, 64)
SHRINKING = 2 ** (len(CHANNELS) - 1)
BATCH_SIZE = 16
MIN_STEPS, MAX_STEPS = 30, 4000
PEAK_RATE = 0.001


@with_parameters
class ImageNetwork(Classifier):
    """ML-DSTnet's convolutional network. Fitting it needs the ``deep`` extra.

    It has twenty layers: the input; four blocks of 3x3 convolution, batch normalisation, ReLU and
    max pooling; a dense layer, a softmax and the output. Each row of X is a square grey picture,
    row by row, whose side is a multiple of 16.

    Parameters
    ----------
    n_epochs : int, default=10
        Passes over the pictures, each mirrored at random; 4,000 batches of 16 at most.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Chain
        The layers, as ``parts``. They score without PyTorch.
    """

    n_epochs: int = parameter(COUNT, default=10)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Chain:
        require_extra("deep", "The convolutional network")
        side = math.isqrt(dataset.X.shape[1])
        if side**2 != dataset.X.shape[1] or side % SHRINKING:
            raise InputError(
                f"Each row must be a square picture whose side is a multiple of {SHRINKING}, and "
                f"X has {dataset.X.shape[1]} feature(s).",
                "bad_values",
            )
        generator = self._generator()
        network = build_network(side, dataset.n_classes, generator)
        n_steps = int(np.clip(self.n_epochs * len(dataset) // BATCH_SIZE, MIN_STEPS, MAX_STEPS))
        _train(network, dataset.X.reshape(-1, side, side), dataset.y, n_steps, generator)
        return as_fitted_step(network, side)


def build_network(side: int, n_classes: int, generator: np.random.Generator) -> Any:
    """Weights come from `generator`, since folds in other threads share PyTorch's own."""
    import torch
    from torch import nn

    layers: list[nn.Module] = []
    for n_in, n_out in pairwise(CHANNELS):
        convolution = nn.utils.skip_init(nn.Conv2d, n_in, n_out, 3, padding=1, bias=False)
        drawn = generator.normal(0, (4.5 * n_in) ** -0.5, convolution.weight.shape)
        convolution.weight.data.copy_(torch.from_numpy(drawn))
        # ReLU and max pooling commute, and this order leaves ReLU a quarter of the work.
        layers += [convolution, nn.BatchNorm2d(n_out), nn.MaxPool2d(2), nn.ReLU(inplace=True)]
    dense = nn.utils.skip_init(nn.Linear, CHANNELS[-1] * (side // SHRINKING) ** 2, n_classes)
    for values in dense.parameters():
        values.data.zero_()
    return nn.Sequential(*layers, nn.Flatten(), dense)


def _train(
    network: Any, pictures: np.ndarray, y: np.ndarray, n_steps: int, generator: np.random.Generator
) -> None:
    import torch

    device = torch_device()
    network.to(device, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    n_passes = n_steps * BATCH_SIZE // len(y) + 1
    visits = np.concatenate([generator.permutation(len(y)) for _ in range(n_passes)])
    for step, rows in enumerate(visits[: n_steps * BATCH_SIZE].reshape(n_steps, -1)):
        batch = pictures[rows].astype(np.float32)
        is_mirrored = generator.random(len(rows)) < 0.5
        batch[is_mirrored] = batch[is_mirrored, :, ::-1]
        scores = network(torch.from_numpy(batch[..., None]).permute(0, 3, 1, 2).to(device))
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(scores, torch.from_numpy(y[rows]).to(device)).backward()
        optimiser.param_groups[0]["lr"] = PEAK_RATE * min((step + 1) / 10, 1 - step / n_steps)
        optimiser.step()


def as_fitted_step(network: Any, side: int) -> Chain:
    """Each batch normalisation is folded into its convolution."""
    from torch.nn.utils import fuse_conv_bn_eval

    def numbers(values: Any) -> np.ndarray:
        return values.detach().numpy().astype(np.float64)

    layers, blocks = list(network.cpu().eval()), []
    for depth in range(len(CHANNELS) - 1):
        fused: Any = fuse_conv_bn_eval(*layers[4 * depth : 4 * depth + 2])
        weights = numbers(fused.weight).reshape(CHANNELS[depth + 1], -1).T
        blocks.append(ConvolutionBlock(weights.copy(), numbers(fused.bias), side >> depth))
    weights, bias = map(numbers, layers[-1].parameters())
    return Chain((*blocks, Affine(weights.T.copy(), bias)))
