"""How an option is declared, and how a function gets its keywords and their help from that."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache, wraps
from inspect import Parameter, cleandoc, formatannotation, signature
from numbers import Real
from os import PathLike
from pathlib import Path
from textwrap import fill
from typing import Any, ClassVar, Concatenate, Literal, Self, overload

from tumorlab.errors import InputError, Option, format_value, listing, nearest
from tumorlab.options.allowed import Allowed, OneOf

OUTCOME, COLUMNS, FILE, IMAGES = "The outcome", "The columns", "The file", "Images"
METHOD, DECISIONS, VALIDATION, RUN = "The method", "Decisions", "Validation", "The run"
SCORES, SERVER = "The scores", "The server"
# In the order that help shows them.
GROUPS = (OUTCOME, SCORES, COLUMNS, FILE, IMAGES, METHOD, DECISIONS, VALIDATION, RUN, SERVER, None)
# What scikit-learn calls some of our options.
SYNONYMS = {"y": "target", "groups": "patient", "pos_label": "positive", "random_state": "seed"}


def is_frame(value: Any) -> bool:
    return (
        (hasattr(value, "iloc") and value.ndim == 2)
        or hasattr(value, "column_names")
        or hasattr(value, "get_columns")
    )


def as_list(value: Any, *, split: bool = False) -> tuple[Any, ...]:
    """One value or several; with `split`, a string may list them between commas."""
    if isinstance(value, str):
        return tuple(part.strip() for part in value.split(",")) if split else (value,)
    # A fitted forest can be iterated over, and is one estimator.
    is_several = isinstance(value, Iterable) and not (hasattr(value, "fit") or is_frame(value))
    return () if value is None else tuple(value) if is_several else (value,)


@dataclass(frozen=True)
class Declaration:
    """`many` says how several values are given. With no `group`, only Python has the option."""

    group: str | None
    help: str
    metavar: str | None = None
    many: Literal["repeated", "commas"] | None = None
    allowed: Allowed | None = None
    convert: Callable[[Any], Any] | None = None

    def read(self, name: str, value: Any) -> Any:
        if self.allowed and value not in self.allowed:
            choices = self.allowed.choices if isinstance(self.allowed, OneOf) else ()
            named = Option(name, choices=tuple(map(str, choices)))
            raise InputError(t"{named} must be {self.allowed}, not {value!r}.", values=[value])
        if isinstance(value, Mapping) and self.many and not self.convert:
            return value
        if isinstance(value, Mapping) and "=" in (self.metavar or ""):
            value = [f"{key}={format_value(x)}" for key in value for x in as_list(value[key])]
        values = as_list(value, split=self.many == "commas") if self.many else (value,)
        if self.convert:
            wanted = (str, PathLike) if self.convert is Path else (str, PathLike, Real)
            if isinstance(value, Mapping) or any(
                isinstance(x, bool) or not isinstance(x, wanted) for x in values
            ):
                what = "a path" if self.convert is Path else f"a name or a value ({self.metavar})"
                raise InputError(t"{Option(name)} takes {what}, not this {type(value).__name__}.")
            values = tuple(map(self.convert, values))
        return values if self.many else values[0]


def option(default: Any, *declaration: Any, **more: Any) -> Any:
    """A field of an `Options` class, with the arguments of a `Declaration`."""
    return field(default=default, metadata={"declared": Declaration(*declaration, **more)})


@dataclass(kw_only=True)
class Options:
    """A job's options. A field that is not an `option` is for tumorlab's own callers."""

    # Inherited options that this job has no use for.
    without: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for name, (parameter, declared) in self.declared().items():
            value = getattr(self, name)
            setattr(self, name, parameter.default if value is None else declared.read(name, value))

    @classmethod
    @cache
    def declared(cls) -> dict[str, tuple[Parameter, Declaration]]:
        """Each option's type and default, and the rest of its declaration."""
        own = [f for f in fields(cls) if f.metadata and f.name not in cls.without]
        return {
            f.name: (
                Parameter(f.name, Parameter.KEYWORD_ONLY, default=f.default, annotation=f.type),
                f.metadata["declared"],
            )
            for f in sorted(own, key=lambda f: GROUPS.index(f.metadata["declared"].group))
        }

    @classmethod
    def of(cls, keywords: Mapping[str, Any], job: str) -> Self:
        known = {*cls.declared(), *(f.name for f in fields(cls) if not f.metadata)}
        for name in sorted(keywords.keys() - known):
            remedy = t"Its options are {listing(cls.declared(), 50)}."
            if close := nearest(SYNONYMS.get(name, name), cls.declared()):
                remedy = t"Did you mean {Option(close)}?"
            message = t"{job} has no option {name!r}. {remedy}"
            raise InputError(message, "unknown_option", values=[name])
        return cls(**keywords)


class takes[**Keywords, Chosen]:
    """Decorate a function whose last parameter is `options`. Its callers give them as keywords."""

    def __init__(self, options: Callable[Keywords, Chosen]) -> None:
        self.options: Any = options

    @overload
    def __call__[R](self, job: Callable[[Chosen], R]) -> Callable[Keywords, R]: ...
    @overload
    def __call__[A, R](
        self, job: Callable[[A, Chosen], R]
    ) -> Callable[Concatenate[A, Keywords], R]: ...
    @overload
    def __call__[A, B, R](
        self, job: Callable[[A, B, Chosen], R]
    ) -> Callable[Concatenate[A, B, Keywords], R]: ...
    def __call__(self, job: Any) -> Any:
        plain, declared = signature(job), self.options.declared().values()
        own = [parameter for name, parameter in plain.parameters.items() if name != "options"]

        @wraps(job)
        def call(*arguments: Any, **keywords: Any) -> Any:
            if len(arguments) > len(own):
                raise InputError(
                    f"{job.__name__} takes only "
                    f"{listing(p.name for p in own if p.name != 'self')} by position. Give each "
                    "option by its name, and columns by theirs."
                )
            named = {p.name: keywords.pop(p.name) for p in own if p.name in keywords}
            return job(*arguments, **named, options=self.options.of(keywords, job.__name__))

        before, heading, after = cleandoc(job.__doc__ or "").partition("\n\nReturns\n")
        described = [_described(*each) for each in declared]
        call.__doc__ = "\n".join([before, *described]) + heading + after
        call.__dict__["__signature__"] = plain.replace(parameters=own + [p for p, _ in declared])
        return call


def _described(parameter: Parameter, declared: Declaration) -> str:
    kind = formatannotation(parameter.annotation).replace("collections.abc.", "")
    default = "" if callable(parameter.default) else f", default={parameter.default!r}"
    text = fill(declared.help, 88, initial_indent="    ", subsequent_indent="    ")
    return f"{parameter.name} : {kind}{default}\n{text}"
