"""From a clinical table to a cancer classifier, validated on unseen patients."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tumorlab.errors import InputError

if TYPE_CHECKING:
    from tumorlab.model.file import load
    from tumorlab.workflows.audit import audit
    from tumorlab.workflows.cluster import cluster
    from tumorlab.workflows.demo import demo
    from tumorlab.workflows.evaluate import evaluate
    from tumorlab.workflows.features import features
    from tumorlab.workflows.predict import predict
    from tumorlab.workflows.reproduce import reproduce
    from tumorlab.workflows.train import train

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "audit",
    "cluster",
    "demo",
    "evaluate",
    "features",
    "load",
    "predict",
    "reproduce",
    "train",
]

# Imported on first use, so that `import tumorlab` and `--help` load nothing heavy.
_HOMES = {
    "audit": "workflows.audit",
    "cluster": "workflows.cluster",
    "features": "workflows.features",
    "demo": "workflows.demo",
    "evaluate": "workflows.evaluate",
    "load": "model.file",
    "predict": "workflows.predict",
    "reproduce": "workflows.reproduce",
    "train": "workflows.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tumorlab' has no attribute {name!r}")
    return getattr(import_module(f"tumorlab.{_HOMES[name]}"), name)
