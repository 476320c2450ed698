"""A form of options: what each field holds, and what it offers for this data."""

from dataclasses import dataclass, replace

from tumorlab.errors import counted
from tumorlab.web.faults import Refusal
from tumorlab.web.fields import FIELDS, TAKEN_BY
from tumorlab.web.lab import Lab
from tumorlab.web.store import Options, Record
from tumorlab.workflows.preview import Preview
from tumorlab.workflows.sources import Source

type Offer = dict[str, str]


@dataclass(frozen=True)
class Choices:
    """`asked` are the fields that could answer the `question`."""

    values: Options
    seen: Preview
    sources: list[Source]
    question: Refusal | None
    asked: list[str]

    @classmethod
    def of(
        cls, lab: Lab, upload: Record, options: Options, kind: str, error: Refusal | None = None
    ) -> Choices:
        seen, question = lab.preview(upload, options)
        question = error or question
        named = (
            {o.name: o for o in question.options if o.name in TAKEN_BY[kind]} if question else {}
        )
        asked = [name for name in named if seen.columns or FIELDS[name].offers != "columns"]
        # Any other value that a message names is an example, or needs the user's own word.
        if (pattern := named.get("patient_pattern")) and pattern.value:
            options = options | {pattern.name: pattern.value}
        return cls(options, seen, lab.sources(upload), question, asked)

    @property
    def is_timed(self) -> bool:
        return self.values.get("time", "none") != "none"

    def with_guesses(self) -> Choices:
        """The patient is left to the audit, which may use only the first part of that column."""
        guesses = {name: value for name, value in self.seen.guesses.items() if name != "patient"}
        return replace(self, values=guesses | self.values)

    def offer(self, name: str) -> Offer:
        """Values with their labels. What is already chosen is always among them."""
        field, chosen = FIELDS[name], self.values.get(name, [])
        offer = field.fixed or self._listed(field.offers)
        if self.question and field.is_many and name in self.asked and field.offers != "classes":
            offer = {k: v for k, v in offer.items() if k in self.question.columns} or offer
        if not field.is_many and name != "source":
            offer = {"": field.blank} | offer
        return offer | {
            v: v for v in (chosen if field.is_many else [chosen]) if v and v not in offer
        }

    def _listed(self, what: str) -> Offer:
        seen = self.seen
        columns = {column.name: column.name for column in seen.columns}
        match what:
            case "columns":
                return columns
            case "times":
                asked = self.question.options if self.question else ()
                likely = {each: each for o in asked if o.name == "time" for each in o.choices}
                return likely | columns | {"none": "None: every patient's outcome is known"}
            case "sites":
                return columns | {"none": "None: no column is a site or batch"}
            case "numbers" | "words":
                opposite = "numeric" if what == "numbers" else "categorical"
                kind = "number" if what == "numbers" else "category"
                fits = [c.name for c in seen.columns if c.kind == kind or opposite in self.asked]
                return {name: name for name in fits}
            case "patients":
                guess = seen.guesses.get("patient")
                found = f"{guess} (found for you)" if guess else "No such column was found"
                if seen.is_folder:
                    return {"": "Find in the files' tags or names", "none": "None: one image each"}
                return {"": found, "none": "None: one row each"} | columns
            case "classes":
                return {c: f"{c} ({counted(n, 'row')})" for c, n in seen.classes.items()}
            case "sources":
                return {
                    s.path: "The images, by folder" if s.is_folder else s.path for s in self.sources
                }
            case "sheets":
                return {sheet: sheet for sheet in seen.sheets}
            case "encoders":
                return {"none": "none"}
        from tumorlab.methods.catalogue import METHODS
        from tumorlab.outcomes import Classes, TimeToEvent

        kind = (TimeToEvent if self.is_timed else Classes).kind
        fitting = [m for m in METHODS.values() if kind in m.for_outcome(kind).outcomes]
        if what == "rivals":
            return {m.name: m.name for m in fitting}
        return {m.name: f"{m.name}: {m.summary}" for m in fitting if m.name != "auto"}
