"""The names of a matrix's rows, and what else its rows and columns may hold."""

import re
from collections.abc import Collection
from datetime import date, timedelta

from tumorlab.io.table import clean_name
from tumorlab.io.text import MISSING, name_key

GENE = re.compile(
    r"(ensembl|entrez|ncbi|hgnc|hugo|gene|probe(set)?|transcript|locus)s?(gene)?(id|symbol|name)?"
    r"|idref|symbol"
)
# Columns about the gene that may hold numbers, and so would pass for samples.
ANNOTATION = re.compile(
    rf"{GENE.pattern}|id"
    r"|chr(om(osome)?)?(name)?|(gene)?(start|end|stop)(position)?|strand|gc(content)?|width"
    r"|(gene|effective|exon|transcript)?length|gweight|description|(row)?(total|sum|mean)"
)
# HTSeq's and STAR's counts of the reads that belong to no gene, and a spreadsheet's totals.
TALLY = re.compile(
    r"__\w+|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?|sum|mean|average):?"
)
MONTHS = {"feb": 2, "mar": 3, "mär": 3, "mrz": 3, "apr": 4, "sep": 9, "oct": 10, "okt": 10}
MONTHS |= {"nov": 11, "dec": 12, "dez": 12}
# The symbols that a spreadsheet takes for a month: first as they were then, then as they are now.
FAMILIES = {2: ("FEB",), 3: ("MARCH", "MARCHF"), 4: ("APR",), 9: ("SEPT", "SEPTIN", "SEP")}
FAMILIES |= {10: ("OCT",), 11: ("NOV",), 12: ("DEC", "DELEC")}
MONTH = rf"(?P<month>{'|'.join(MONTHS)})"
DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<day>\d\d?)[-. ]+{MONTH}[a-z]*\.?(?:[- ]\d+)?",
        rf"{MONTH}[-. ](?P<day>\d\d)",
        r"\d{4}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:[ T]00:00.*)?",
    )
]
ANY_DATE = re.compile(r"\d[\d./-]*[-./ ]\w.*|[A-Z][a-zä]{2}[-. ]\d\d|[34]\d{4}")
EXCEL_EPOCH = date(1899, 12, 30)


def names_gene(heading: str) -> bool:
    return bool(GENE.fullmatch(name_key(heading)))


def is_annotation(heading: str) -> bool:
    return bool(ANNOTATION.fullmatch(name_key(heading)))


def is_tally(name: str) -> bool:
    return bool(TALLY.fullmatch(name))


def gene_names(labels: list[list[str]], predictors: Collection[str]) -> tuple[list[str], int]:
    """Each row's name, from its columns of `labels`, and how many of them had become dates.

    The first column gives it, unless that only counts the rows or a model knows another's names.
    """
    known = set(predictors)
    labels = [column for column in labels if not _counts_rows(column)] or labels
    labels.sort(key=lambda column: -len(known.intersection(column)))
    names = [clean_name(name) for name in labels[0]]
    are_symbols = 2 * sum(map(str.isdigit, names)) < len(names)
    n_dates = 0
    for i, name in enumerate(names):
        if name.lower() in MISSING:
            other = clean_name(labels[1][i]) if len(labels) > 1 else ""
            names[i] = "" if other.lower() in MISSING or other == "0" else other
        elif are_symbols and ANY_DATE.fullmatch(name) and (spellings := _symbols_of(name)):
            names[i] = next((each for each in spellings if each in known), spellings[0])
            n_dates += 1
        elif f"{name}_2" in known and name not in known:
            # In training, a column of the sheet had its name.
            names[i] = f"{name}_2"
    return names, n_dates


def _counts_rows(column: list[str]) -> bool:
    first = int(column[0] == "1") if column else 0
    return all(name == str(i) for i, name in enumerate(column, first))


def _symbols_of(text: str) -> list[str]:
    """The genes that a spreadsheet would have turned into this date."""
    if text.isdigit():
        text = str(EXCEL_EPOCH + timedelta(int(text)))
    if not (found := next(filter(None, (each.fullmatch(text) for each in DATES)), None)):
        return []
    month, day = MONTHS.get(found["month"].lower()) or int(found["month"]), int(found["day"])
    if (month, day) == (9, 15):
        return ["SEP15", "SELENOF"]
    return [f"{family}{day}" for family in FAMILIES.get(month, ()) if day < 15]
