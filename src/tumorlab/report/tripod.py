"""Where the page answers each item of TRIPOD+AI (BMJ 2024;385:e078378), and what it cannot."""

from tumorlab.outcomes.base import Reporter
from tumorlab.results import Results

OPEN = "Open: for the authors"
# The item, its topic, and the section that bears on it. Only the authors can answer the rest.
ITEMS = (
    ("1–2", "Title and abstract", None),
    ("3a–4", "Background and objectives", None),
    ("5a–6c", "Source of the data, setting, eligibility and treatments", None),
    ("7", "Data preparation and checks", "audit"),
    ("8a–c", "Definition and assessment of the outcome", None),
    ("9a", "Choice of predictors", "audit"),
    ("9b–c", "Definition and assessment of the predictors", None),
    ("10", "Sample size", "size"),
    ("11", "Missing data", "patients"),
    ("12a–c", "Use of the data, handling of predictors, model and internal validation", "methods"),
    ("12d, 23b", "Differences between centres", "sites"),
    ("12e, 23a", "Measures of performance, with intervals", "performance"),
    ("12f, 24", "Model updating", "recalibration"),
    ("12g", "How predictions were calculated for evaluation", "shift"),
    ("13", "Class imbalance", "methods"),
    ("14", "Fairness: results by subgroup", "subgroups"),
    ("15", "Model output and thresholds", "cutoffs"),
    ("16, 20c", "Development data against evaluation data", "shift"),
    ("17", "Ethical approval", None),
    ("18a–e", "Funding, conflicts of interest, protocol, registration and data sharing", None),
    ("18f", "Code", "methods"),
    ("19", "Patient and public involvement", None),
    ("20a–b", "Flow and characteristics of participants", "patients"),
    ("21", "Participants and events in each analysis", "patients"),
    ("22", "Specification of the model", "equation"),
    ("25–26", "Interpretation and limitations", None),
    ("27a", "Missing or poor input in use", "model"),
    ("27b–c", "What users must know and do; next steps", None),
)
ONLY_A_FILE = "Open: there is no equation to print, so publish the model file"
NO_FILE = "Open: there is no equation and no model file, so publish the code"
NOT_RUN = {
    "sites": "Not done: it needs a column of sites",
    "subgroups": "Not done: it needs a column of subgroups",
    "shift": "Not done: it needs the development data, and a holdout or another cohort",
}


def sections_of(reporter: Reporter) -> dict[str, str]:
    """The page's sections, in order: each one's anchor and title."""
    results, own = reporter.results, reporter.sections()
    closing = {anchor: own.pop(anchor, "") for anchor in ("recalibration", "size")}
    is_linear = results.model.equation is not None
    sections = {
        "patients": "Patients",
        "audit": "Audit",
        "equation": "The equation" * is_linear,
        "effects": "Effects of the predictors" * is_linear,
        "performance": "Performance",
        **own,
        "comparison": "Comparisons" * bool(len(results.methods) > 1 or results.compared),
        "signature": "The signature" * bool(results.signature),
        "importance": "What the model relies on"
        * bool(results.importance or results.saved.selection),
        "subgroups": "Subgroups" * bool(results.subgroups),
        "sites": "Sites" * bool(results.sites),
        "holdout": "Holdout" * bool(results.holdout),
        "shift": "Shift since development" * bool(results.elsewhere and results.elsewhere.shift),
        **closing,
        "bedside": "At the bedside" * is_linear,
        "update": "The updated model" * bool(results.update),
        "model": "The model" * (not results.origin.is_score),
        "methods": "Methods",
        "tripod": "TRIPOD+AI",
    }
    return {anchor: title for anchor, title in sections.items() if title}


def checklist(sections: dict[str, str], results: Results) -> list[list[str]]:
    unprinted = ONLY_A_FILE if results.model.is_storable else NO_FILE
    where = NOT_RUN | {"equation": OPEN if results.origin.is_score else unprinted} | sections
    if "update" in sections:
        where["recalibration"] = sections["update"]
    return [
        [item, topic, where.get(anchor, "Not done") if anchor else OPEN]
        for item, topic, anchor in ITEMS
    ]
