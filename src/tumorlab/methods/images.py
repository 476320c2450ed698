"""The methods of the two image papers."""

from tumorlab.estimators import BackPropagation, ImageNetwork, UDLMClassifier
from tumorlab.estimators.blocks import Blocks
from tumorlab.methods.classifiers import PREPARE
from tumorlab.methods.combining import dempster
from tumorlab.methods.declaration import Method, Recipe, Task, single, step


def _bcicm(task: Task) -> Recipe:
    return PREPARE, step(UDLMClassifier, clusters_per_class=task.by_effort([1], [1], [1, 2, 4]))


def _texture_mlp(task: Task) -> Recipe:
    decay = task.by_effort([0.3], [0.1, 1.0], [0.03, 0.1, 0.3, 1.0])
    return PREPARE, step(BackPropagation, n_hidden=10, n_layers=2, weight_decay=decay)


def _cnn(task: Task) -> Recipe:
    return (step(ImageNetwork, n_epochs=task.by_effort(5, 10, 30)),)


def _ml_dstnet(task: Task) -> dict[str, Recipe]:
    return {
        "texture-mlp": (step(Blocks, blocks=("cleaned texture",)), *_texture_mlp(task)),
        "cnn": (step(Blocks, blocks=("pixels",)), *_cnn(task)),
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
