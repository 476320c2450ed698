"""The one error that users see, and messages that each interface can word in its own way."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from string.templatelib import Template, convert
from typing import Literal, Self, SupportsInt

type Text = str | Template
type ErrorKind = Literal[
    "option",
    "unknown_option",
    "unknown_column",
    "unknown_value",
    "ambiguous",
    "outcome",
    "bad_values",
    "missing_file",
    "unreadable_file",
    "too_few",
    "limit",
    "confounded",
    "model",
    "output",
    "environment",
]


@dataclass(frozen=True)
class Option:
    """An option that would mend a fault, or overrule a finding.

    Attributes
    ----------
    name : str
        Its keyword in Python.
    value : str, int or None
        The value that the message proposes.
    choices : tuple of str
        The values that it could take here, where they are known.
    """

    name: str
    value: str | int | None = None
    choices: tuple[str, ...] = ()


type Spelling = Callable[[Option], str]


def as_keyword(option: Option) -> str:
    return f"`{option.name}`" if option.value is None else f"`{option.name}={option.value!r}`"


def as_flag(option: Option) -> str:
    value = "" if option.value is None else f" {shlex.quote(str(option.value))}"
    return f"--{option.name.rstrip('_').replace('_', '-')}{value}"


def in_plain_words(option: Option) -> str:
    """For a document, whose reader may have used any interface."""
    value = "" if option.value is None else f": {option.value}"
    return f"the option “{option.name.rstrip('_').replace('_', ' ')}{value}”"


class Message(str):
    """Text whose options stay objects. As a string, it calls them by their Python keywords.

    Write one as a template string: ``t"Name it with {Option('positive')}."``. Whatever else is
    put in becomes plain text, so a column's name is never taken for an option.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *texts: Text | Option) -> Self:
        parts = tuple(part for text in texts for part in _parts_of(text))
        message = super().__new__(cls, _worded(parts, as_keyword))
        message.parts = parts
        return message

    @property
    def options(self) -> tuple[Option, ...]:
        return tuple(dict.fromkeys(part for part in self.parts if isinstance(part, Option)))

    def worded(self, spell: Spelling) -> str:
        return _worded(self.parts, spell)


def _parts_of(text: Text | Option) -> Iterator[str | Option]:
    if not isinstance(text, Template):
        yield from text.parts if isinstance(text, Message) else [text]
        return
    for part in text:
        if isinstance(part, str):
            yield part
        elif isinstance(part.value, Message | Template | Option):
            yield from _parts_of(part.value)
        else:
            yield format(convert(part.value, part.conversion), part.format_spec)


def _worded(parts: Iterable[str | Option], spell: Spelling) -> str:
    text = ""
    for part in parts:
        if isinstance(part, Option):
            part = spell(part)
            part = part[0].upper() + part[1:] if not text or text.endswith(". ") else part
        text += part
    # A source with no name, such as "the data frame", may start a message.
    return f"T{text[1:]}" if text.startswith("the ") else text


class InputError(ValueError):
    """A fault in the user's data or options. The message names the cause and the remedy.

    Attributes
    ----------
    message : str
        The text. ``message.worded(spell)`` gives it with each option as `spell` writes it.
    kind : str
        What sort of fault it is, such as ``"unknown_column"`` or ``"ambiguous"``.
    columns, values : tuple of str
        The columns, and the values or names, that it concerns.
    options : tuple of Option
        The options that would mend it, each with its valid choices.
    """

    def __init__(
        self,
        message: Text,
        kind: ErrorKind = "option",
        columns: Iterable[object] = (),
        values: Iterable[object] = (),
    ) -> None:
        self.message, self.kind = Message(message), kind
        self.columns, self.values = tuple(map(str, columns)), tuple(map(format_value, values))
        self.options = self.message.options
        super().__init__(self.message)


def listing(items: Iterable[object], limit: int = 8, *, quote: bool = True) -> str:
    """Join items for a sentence: `'a', 'b' and 3 more`."""
    items = list(items)
    words = [repr(str(item)) if quote else str(item) for item in items[:limit]]
    if len(items) > limit:
        words.append(f"{len(items) - limit:,} more")
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def nearest(name: str, choices: Iterable[str]) -> str | None:
    """The choice that `name` may be a misspelling of."""
    by_lower = {choice.lower(): choice for choice in choices}
    close = get_close_matches(name.lower(), by_lower, n=1, cutoff=0.7)
    return by_lower[close[0]] if close else None


def near_match(name: str, choices: Iterable[str]) -> str:
    return f" (did you mean {close!r}?)" if (close := nearest(name, choices)) else ""


def format_value(value: object) -> str:
    """A Python value as a cell would hold it."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**63
    return f"{value:.0f}" if is_whole else str(value)
