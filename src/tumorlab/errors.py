"""The one error that users see, and the phrases its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import SupportsInt


class InputError(ValueError):
    """A fault in the user's data or options. The message names the cause and the remedy."""


def listing(items: Iterable[object], most: int = 8, *, quote: bool = True) -> str:
    """Join items for a sentence: `'a', 'b' and 3 more`."""
    items = list(items)
    words = [repr(str(item)) if quote else str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def near_match(name: str, choices: Iterable[str]) -> str:
    """Suggest the choice that `name` may be a misspelling of; empty where none is close."""
    by_lower = {choice.lower(): choice for choice in choices}
    close = get_close_matches(name.lower(), by_lower, n=1, cutoff=0.7)
    return f" (did you mean {by_lower[close[0]]!r}?)" if close else ""
