"""The papers' small neural networks, trained by back-propagation."""

from collections.abc import Sequence
from itertools import pairwise
from typing import override

import numpy as np

from tumorlab.estimators.base import Classifier, Seed, parameter, with_parameters
from tumorlab.options.allowed import COUNT, POSITIVE, Between
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.compiled import vector_kernel
from tumorlab.scoring.base import softmax
from tumorlab.scoring.compose import Chain
from tumorlab.scoring.linear import Affine
from tumorlab.scoring.network import Activation, Convolution

type Layer = Affine | Activation


@with_parameters
class BackPropagation(Classifier):
    """A perceptron with hidden layers of sigmoid units.

    Parameters
    ----------
    n_hidden : int, default=10
        Units in each hidden layer.
    n_layers : int, default=1
        The number of hidden layers.
    weight_decay : float, default=0.3
        The ridge penalty, against the log loss summed over the rows.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Chain
        The layers, as ``parts``.
    """

    n_hidden: int = parameter(Between(1, 4096, whole=True), default=10)
    n_layers: int = parameter(Between(1, 8, whole=True), default=1)
    weight_decay: float = parameter(POSITIVE, default=0.3)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Chain:
        generator = self._generator()
        layers: list[Layer] = [Affine(*_initial(generator, dataset.X.shape[1], self.n_hidden))]
        for width in [self.n_hidden] * (self.n_layers - 1) + [dataset.n_classes]:
            layers += [Activation("sigmoid"), Affine(*_initial(generator, self.n_hidden, width))]
        n_steps = int(np.clip(len(dataset) // 4, 150, 4000))
        return _train(layers, dataset, generator, n_steps, 256, 0.08, self.weight_decay, alpha=1.0)


@with_parameters
class ConvolutionalNetwork(Classifier):
    """The fusion paper's network, which convolves along the columns of a table.

    It has 16 kernels of width 3, flattened, two dense layers of 128 units, and a softmax.

    Parameters
    ----------
    alpha : float, default=0.8
        The loss is ``alpha * cross_entropy + (1 - alpha) * ((p1 - p2)**2 - 1)**2``, where p1 and p2
        are the two largest probabilities. Below 1, outputs are overconfident until calibrated.
    n_steps : int, default=100
        Batches of 64 rows; on large tables, at least a pass over 50,000 rows.
    random_state : int, RandomState or None, default=0
        The seed. None draws one from the operating system.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    scorer_ : Chain
        The layers, as ``parts``.
    """

    alpha: float = parameter(Between(0, 1), default=0.8)
    n_steps: int = parameter(COUNT, default=100)
    random_state: Seed = 0

    @override
    def fit_step(self, dataset: Dataset) -> Chain:
        generator = self._generator()
        convolution = Convolution(*_initial(generator, min(3, dataset.X.shape[1]), 16))
        layers: list[Layer] = [convolution]
        widths = convolution.check(dataset.X.shape[1]), 128, 128, dataset.n_classes
        for shape in pairwise(widths):
            layers += [Activation("relu"), Affine(*_initial(generator, *shape))]
        n_steps = max(self.n_steps, min(len(dataset), 50_000) // 64)
        return _train(layers, dataset, generator, n_steps, 64, 0.003, 1.0, self.alpha)


def _initial(
    generator: np.random.Generator, n_inputs: int, n_outputs: int
) -> tuple[Floats, Floats]:
    return generator.normal(0, n_inputs**-0.5, (n_inputs, n_outputs)), np.zeros(n_outputs)


def loss_gradients(layers: Sequence[Layer], X: Floats, truth: Floats, alpha: float) -> list[Floats]:
    """The mean loss's gradient for each affine layer's weights and then its bias."""
    outputs = [X]
    for layer in layers:
        outputs.append(layer(outputs[-1]))
    p = softmax(outputs[-1])
    slope = alpha * (p - truth)
    if alpha < 1:
        second, first = np.eye(p.shape[1])[np.argsort(p, axis=1)[:, -2:].T]
        lead = (p * (first - second)).sum(axis=1, keepdims=True)
        slope += (1 - alpha) * 4 * lead * (lead**2 - 1) * p * (first - second - lead)
    slope /= len(X)
    gradients: list[Floats] = []
    for depth in range(len(layers) - 1, -1, -1):
        layer = layers[depth]
        if isinstance(layer, Activation):
            slope = slope * layer.slope_at(outputs[depth + 1])
            continue
        inputs = layer.windows(outputs[depth]) if isinstance(layer, Convolution) else outputs[depth]
        slope = slope.reshape(len(inputs), -1)
        gradients[:0] = inputs.T @ slope, slope.sum(axis=0)
        if depth:
            slope = slope @ layer.weights.T
    return gradients


def _train(
    layers: list[Layer],
    dataset: Dataset,
    generator: np.random.Generator,
    n_steps: int,
    batch_size: int,
    rate: float,
    weight_decay: float,
    alpha: float,
) -> Chain:
    """Adam, with a rate that falls to zero."""
    affine = [layer for layer in layers if isinstance(layer, Affine)]
    arrays = [array for layer in affine for array in (layer.weights, layer.bias)]
    moments = [np.zeros((2, array.size)) for array in arrays]
    truth, batch_size = dataset.one_hot(), min(batch_size, len(dataset))
    n_epochs = n_steps * batch_size // len(dataset) + 1
    visits = np.concatenate([generator.permutation(len(dataset)) for _ in range(n_epochs)])
    for step in range(n_steps):
        rows = visits[step * batch_size : (step + 1) * batch_size]
        gradients = loss_gradients(layers, dataset.X[rows], truth[rows], alpha)
        rate_now = rate * (1 - step / n_steps)
        size = rate_now * (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        for array, gradient, moment in zip(arrays, gradients, moments, strict=True):
            decay = weight_decay / len(dataset) if array.ndim == 2 else 0.0
            _adam_step(array.reshape(-1), gradient.ravel(), moment, size, decay)
    return Chain(tuple(layers))


@vector_kernel
def _adam_step(
    values: Floats, gradient: Floats, moments: Floats, size: float, decay: float
) -> None:
    mean, square = moments[0], moments[1]
    for i in range(len(values)):
        slope = gradient[i] + decay * values[i]
        mean[i] = 0.9 * mean[i] + 0.1 * slope
        square[i] = 0.99 * square[i] + 0.01 * slope * slope
        values[i] -= size * mean[i] / (np.sqrt(square[i]) + 1e-8)
