"""Which statuses are the event, which are censored, and which compete. None is guessed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tumorlab.errors import InputError, Option, Text, counted, listing
from tumorlab.io.columns import missing_codes
from tumorlab.io.findings import Finding
from tumorlab.io.labels import Labels, read_labels
from tumorlab.io.names import words_of
from tumorlab.io.outcome import NEGATIVE_WORD, POSITIVE_WORD, SHORT_PAIRS
from tumorlab.io.table import Table
from tumorlab.io.text import key_of
from tumorlab.options import DataOptions
from tumorlab.resampling.follow_up import CENSORED, COMPETING, EVENT
from tumorlab.runtime.arrays import Ints

EVENT_FREE = re.compile(r"\b(cens\w*|living|\w*free|ned|lebend|vivant|vivo)\b|存活")
AN_EVENT = re.compile(r"\b(event|death|progress\w*|tot|verstorben|muerto|morto)\b|死亡")
# Under one of these names alone, 1 and "yes" may mean that there was no event.
INVERTING = re.compile(
    r"cnsr|cens\b|censor|censur|zensi|surviv(e[ds]?|or)\b|survival$|\b(alive|living|leb\w+|free|no|not)\b"
)


@dataclass(frozen=True)
class Statuses:
    """The labels of each cause, as the training data spelt them."""

    events: tuple[str, ...]
    censored: tuple[str, ...]
    competing: tuple[str, ...]

    def causes(self, labels: Labels) -> Ints:
        """Each row's, or -1 where it has no status."""
        causes = np.full(len(labels.values) + 1, COMPETING)
        causes[_found(labels, self.events)] = EVENT
        causes[_found(labels, self.censored)] = CENSORED
        causes[-1] = -1
        return causes[labels.y]

    def cover(self, labels: Labels) -> bool:
        """Whether another cohort plainly uses the same labels. 1 and 2 alone may mean anything."""
        known = _found(labels, (*self.events, *self.censored, *self.competing))
        has_censored = _found(labels, self.censored) or not self.censored
        return len(known) == len(labels.values) and bool(has_censored)

    def findings(self, labels: Labels) -> list[Finding]:
        if not (places := _found(labels, self.competing)):
            return []
        message = (
            t"{listing(self.competing)} in {labels.name!r} "
            t"({counted(labels.counts()[places].sum(), 'row')}) competes with the event: the "
            t"risks allow for its coming first. If it means lost to follow-up, add it to "
            t"{Option('censored')}."
        )
        return [Finding("competing_events", (labels.name,), "reported", message)]


def read_status(table: Table, options: DataOptions) -> Labels:
    labels = read_labels(table, options, missing_codes(table, options))
    if not labels.values:
        message = t"There are no values in {labels.where}. Check {Option('target')}."
        raise InputError(message, "outcome", [labels.name])
    # Naming the event and the censored values leaves little else that could be a slip.
    return labels.as_chosen(options) if options.classes or not options.censored else labels


def understand(labels: Labels, options: DataOptions) -> Statuses:
    everything = set(range(len(labels.values)))
    events = _named(labels, [options.positive], "positive")
    censored = _named(labels, options.censored, "censored")
    if events & censored:
        both = [labels.names[k] for k in events & censored]
        raise InputError(
            t"{listing(both)} cannot be both {Option('positive')} and {Option('censored')}.",
            values=both,
        )
    if len(everything) == 2 and not (events or censored):
        events = _plain_event(labels)
    if len(everything) <= 2 and events and not censored:
        censored = everything - events
    elif len(everything - censored) == 1 and censored:
        events = everything - censored
    elif not (events and censored):
        raise _question(labels, has_event=bool(events), has_censored=bool(censored))
    by_cause = events, censored, everything - events - censored
    return Statuses(*(tuple(labels.names[k] for k in sorted(places)) for places in by_cause))


def _found(labels: Labels, names: Iterable[str]) -> list[int]:
    return sorted({k for name in names if (k := labels.find(name)) is not None})


def _named(labels: Labels, asked: Iterable[object], option: str) -> set[int]:
    """Several may stand between commas, unless one label is spelt just so."""
    parts = [
        part
        for each in asked
        if each is not None
        for part in (
            each.split(",") if isinstance(each, str) and labels.find(each) is None else [each]
        )
    ]
    return {labels.require(part, option) for part in parts}


def _plain_event(labels: Labels) -> set[int]:
    keys = [key_of(label).replace("_", " ") for label in labels.values]
    is_inverting = INVERTING.search(" ".join(words_of(labels.name)))
    for k, (this, other) in enumerate([keys, keys[::-1]]):
        is_answer = other in SHORT_PAIRS.get(this, ()) or this in ("yes", "true")
        is_event = (POSITIVE_WORD.search(this) or AN_EVENT.search(this)) and not _is_event_free(
            this
        )
        if (not is_inverting) if is_answer else (is_event and _is_event_free(other)):
            return {k}
    return set()


def _is_event_free(key: str) -> bool:
    """Someone who died free of the disease was not censored."""
    is_dead = re.search(r"\b(dead|died|death|deceased)\b", key) and not key.startswith(
        ("no ", "not ")
    )
    return bool(EVENT_FREE.search(key) or NEGATIVE_WORD.search(key)) and not is_dead


def _question(labels: Labels, *, has_event: bool, has_censored: bool) -> InputError:
    positive, censored = (Option(name, choices=labels.names) for name in ("positive", "censored"))
    remedy: Text = t"Name the event with {positive}"
    if len(labels.values) > 2 and not has_censored:
        remedy = "Name" if has_event else t"{remedy}, and"
        remedy = t"{remedy} each value that means still event-free with {censored}"
    held = listing(map(labels.shown, range(len(labels.values))), 12, quote=False)
    competing = " Any other value is then a competing event." * (len(labels.values) > 2)
    return InputError(
        t"In {labels.where}, it is unclear what {held} mean for follow-up. {remedy}.{competing}",
        "ambiguous",
        [labels.name],
        labels.names,
    )
