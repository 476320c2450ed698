"""The methods of the two image papers."""

from tumorlab.estimators import BackPropagation, ImageNetwork, UDLMClassifier
from tumorlab.estimators.blocks import Blocks
from tumorlab.methods.classifiers import PREPARE
from tumorlab.methods.declaration import DataShape, Method, SearchSpace, single, step
from tumorlab.resampling.combining import dempster


def _bcicm(shape: DataShape) -> SearchSpace:
    return PREPARE, step(UDLMClassifier, clusters_per_class=shape.by_effort([1], [1], [1, 2, 4]))


def _texture_mlp(shape: DataShape) -> SearchSpace:
    decay = shape.by_effort([0.3], [0.1, 1.0], [0.03, 0.1, 0.3, 1.0])
    return PREPARE, step(BackPropagation, n_hidden=10, n_layers=2, weight_decay=decay)


def _cnn(shape: DataShape) -> SearchSpace:
    return (step(ImageNetwork, n_epochs=shape.by_effort(5, 10, 30)),)


def _ml_dstnet(shape: DataShape) -> dict[str, SearchSpace]:
    return {
        "texture-mlp": (step(Blocks, blocks=("cleaned texture",)), *_texture_mlp(shape)),
        "cnn": (step(Blocks, blocks=("pixels",)), *_cnn(shape)),
    }


METHODS = (
    single("bcicm", "Texture, clustered by the UDLM swarm (BCICM)", _bcicm, ("basic texture",)),
    Method(
        "ml-dstnet",
        "The texture MLP and the CNN, joined by Dempster's rule (images only)",
        _ml_dstnet,
        dempster,
        ("cleaned texture", "pixels"),
    ),
    single(
        "texture-mlp", "ML-DSTnet's perceptron on GLCM features", _texture_mlp, ("cleaned texture",)
    ),
    single("cnn", "ML-DSTnet's 20-layer convolutional network (images only)", _cnn, ("pixels",)),
)
