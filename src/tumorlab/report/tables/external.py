"""Tables of how another cohort differs, and of what updating the model would give."""

from tumorlab.report.cells import Cell, count_of, number, shown, with_interval
from tumorlab.report.tables.table import Table, Tables
from tumorlab.report.wording import Results


def external_tables(part: Results, labels: list[str]) -> Tables:
    by_class = part["shift"]["rows_by_class"]
    rows = [
        [f"Rows of {labels[k]}", *(count_of(n[k], sum(n)) for n in by_class), "", "", "", ""]
        for k in reversed(range(len(labels)))
    ]
    rows += map(_shift_row, part["shift"]["columns"])
    header = ["Column", "Development", "Here", "Standardised difference"]
    header += ["Missing then", "Missing here", "Outside the training range"]
    has_blocks = any(c["name"].startswith("image: ") for c in part["shift"]["columns"])
    caption = (
        "Mean (standard deviation), or the share of the category that moved most. “Missing” "
        "includes unreadable values and unseen categories."
    ) + " For image measurements, the root mean square difference." * has_blocks
    yield "shift", Table(caption, header, rows)

    rows = [
        [f"{labels[each['class']]}: " * (len(labels) > 2) + update["update"].capitalize()]
        + [shown(update[name], "z.2f") for name in ("intercept", "slope")]
        + [shown(update[name], ".4f") for name in ("brier", "log_loss")]
        + [with_interval(update[name], name) for name in ("observed_over_expected", "ici")]
        for each in part["recalibration"]
        for update in each["updates"]
    ]
    header = ["Update", "a", "b", "Brier score", "Log loss", "Observed / expected", "ICI"]
    caption = "Updated log odds = a + b × the model's log odds."
    yield "recalibration", Table(caption, header, rows, max_shown=150)


def _shift_row(column: Results) -> list[str]:
    name, values = column["name"], ["", ""]
    if "shares" in column:
        name = f"{name}: {column['level']}"
        values = [Cell(f"{share:.1%}", None, share=share) for share in column["shares"]]
    elif "means" in column:
        pairs = zip(column["means"], column["deviations"], strict=True)
        values = [Cell(f"{number(mean)} ({number(sd)})", mean, SD=sd) for mean, sd in pairs]
    return [
        name,
        *values,
        "too few values" if column["difference"] is None else shown(column["difference"], "z.2f"),
        *(shown(share, ".1%") for share in column["missing"]),
        shown(column["outside_range"], ".1%") if "outside_range" in column else "",
    ]
