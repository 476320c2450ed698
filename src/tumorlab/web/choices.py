"""A form of options: what each field holds, and what it offers for this data."""

from dataclasses import dataclass

from tumorlab.errors import counted
from tumorlab.web.fields import FIELDS, asked_by
from tumorlab.web.lab import Lab
from tumorlab.web.store import Options, Record
from tumorlab.workflows.preview import Preview

Offer = dict[str, str]


@dataclass(frozen=True)
class Choices:
    """`asked` are the fields that could answer the `question`."""

    values: Options
    seen: Preview
    sources: list[str]
    question: str | None
    asked: list[str]

    @classmethod
    def of(
        cls, lab: Lab, upload: Record, options: Options, kind: str, error: str | None = None
    ) -> "Choices":
        seen = lab.preview(upload, options)
        question = error or seen.question
        # A guess at the patient is left to the audit, which may use only part of that column.
        guesses = {name: value for name, value in seen.guesses.items() if name != "patient"}
        values = options if error else guesses | options
        return cls(values, seen, lab.sources(upload), question, asked_by(question, kind))

    def offer(self, name: str) -> Offer:
        """Values with their labels. What is already chosen is always among them."""
        field, chosen = FIELDS[name], self.values.get(name, [])
        offer = self._listed(field.offers)
        if field.is_many and name in self.asked:
            offer = {k: v for k, v in offer.items() if repr(k) in str(self.question)} or offer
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
            case "numbers" | "words":
                opposite = "numeric" if what == "numbers" else "categorical"
                kind = "number" if what == "numbers" else "category"
                fits = [c.name for c in seen.columns if c.kind == kind or opposite in self.asked]
                return {name: name for name in fits}
            case "patients":
                guess = seen.guesses.get("patient")
                found = f"{guess} (found for you)" if guess else "No such column was found"
                return {"": found, "none": "None: each row is a different patient"} | columns
            case "classes":
                return {c: f"{c} ({counted(n, 'row')})" for c, n in seen.classes.items()}
            case "sources":
                return {source: source for source in self.sources}
            case "sheets":
                return {sheet: sheet for sheet in seen.sheets}
            case "marks":
                return {".": "Point: 1.5", ",": "Comma: 1,5"}
            case "efforts":
                return {"quick": "quick", "thorough": "thorough"}
        from tumorlab.methods.catalogue import METHODS

        if what == "rivals":
            return {name: name for name in METHODS}
        return {m.name: f"{m.name}: {m.summary}" for m in METHODS.values() if m.name != "auto"}
