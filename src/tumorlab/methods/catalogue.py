"""Every method that has a name. To add one, declare it in a module's METHODS."""

from tumorlab.errors import InputError, Option, near_match
from tumorlab.methods import auto, classifiers, images, papers, survival
from tumorlab.methods.declaration import Method
from tumorlab.methods.foreign import foreign_method
from tumorlab.options import TrainOptions

METHODS = {
    method.name: method
    for module in (auto, classifiers, papers, images, survival)
    for method in module.METHODS
}


def method_named(name: str) -> Method:
    if name.lower() not in METHODS:
        raise InputError(
            t"There is no method {name!r}{near_match(name, METHODS)} for "
            t"{Option('method', choices=tuple(METHODS))}. `tumorlab methods` lists them.",
            "unknown_value",
            values=[name],
        )
    return METHODS[name.lower()]


def methods_of(options: TrainOptions) -> list[Method]:
    """An estimator is named by its class, and a second of that class is numbered."""
    methods: dict[str, Method] = {}
    for n, given in enumerate(options.method or ["auto"], 1):
        name = type(given).__name__
        name += f" ({n})" * (name in methods)
        method = method_named(given) if isinstance(given, str) else foreign_method(given, name)
        methods[method.name] = method
    return list(methods.values())
