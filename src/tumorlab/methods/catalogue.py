"""Every method that has a name. To add one, declare it in a module's METHODS."""

from tumorlab.errors import InputError, near_match
from tumorlab.methods import auto, classifiers, images, papers
from tumorlab.methods.declaration import Method
from tumorlab.options import TrainOptions

METHODS = {
    method.name: method
    for module in (auto, classifiers, papers, images)
    for method in module.METHODS
}


def method_named(name: str) -> Method:
    if name.lower() not in METHODS:
        raise InputError(
            f"There is no method {name!r}{near_match(name, METHODS)}. `tumorlab methods` lists "
            "them."
        )
    return METHODS[name.lower()]


def methods_of(options: TrainOptions) -> list[Method]:
    return list({m.name: m for m in map(method_named, options.method or ["auto"])}.values())
