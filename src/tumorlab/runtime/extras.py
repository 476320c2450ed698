"""Optional dependencies."""

from importlib.util import find_spec

from tumorlab.errors import InputError, Option

MODULES = {"deep": ("torch", "transformers"), "cluster": ("distributed",)}


def has_extra(extra: str) -> bool:
    return all(find_spec(module) for module in MODULES[extra])


def how_to_install(extra: str) -> str:
    return f"uv tool install --python 3.14 '.[{extra}]', in tumorlab's own folder"


def require_extra(extra: str, user: str | Option) -> None:
    if not has_extra(extra):
        raise InputError(
            t"{user} needs the `{extra}` extra. Get it with: {how_to_install(extra)}", "environment"
        )
