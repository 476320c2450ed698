"""From a clinical table or images to a cancer prediction model, validated on unseen patients.

Start with `train`, which returns a `Run`, and score new patients with `predict`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tumorlab.errors import InputError

if TYPE_CHECKING:
    from tumorlab.io.findings import Finding
    from tumorlab.model.file import load
    from tumorlab.model.model import Model
    from tumorlab.workflows.assess import assess
    from tumorlab.workflows.audit import audit
    from tumorlab.workflows.cluster import cluster
    from tumorlab.workflows.define import define
    from tumorlab.workflows.demo import demo
    from tumorlab.workflows.evaluate import evaluate
    from tumorlab.workflows.features import features
    from tumorlab.workflows.predict import predict
    from tumorlab.workflows.reproduce import reproduce
    from tumorlab.workflows.run import Run
    from tumorlab.workflows.train import train

__version__ = "0.1.0"
__all__ = [
    "Finding",
    "InputError",
    "Model",
    "Run",
    "assess",
    "audit",
    "cluster",
    "define",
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
    "Finding": "io.findings",
    "Model": "model.model",
    "Run": "workflows.run",
    "load": "model.file",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'tumorlab' has no attribute {name!r}")
    return getattr(import_module(f"tumorlab.{_HOMES.get(name, f'workflows.{name}')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
