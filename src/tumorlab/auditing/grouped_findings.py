"""Saying once what was found in many columns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from tumorlab.errors import counted, listing
from tumorlab.io.findings import Finding

MAX_ALIKE, N_IN_FULL = 8, 2
DONE = {"dropped": "were left out", "set_missing": "have cells that count as missing"}


def grouped(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Of many of one kind, the first few stay, and one more names the columns of the rest."""
    findings = list(findings)
    alike = defaultdict(list)
    for n, finding in enumerate(findings):
        if finding.action in DONE and finding.columns:
            alike[finding.kind, finding.action].append(n)
    absorbed = set()
    for places in [places for places in alike.values() if len(places) > MAX_ALIKE]:
        first, rest = findings[places[0]], places[N_IN_FULL:]
        columns = tuple(dict.fromkeys(name for n in rest for name in findings[n].columns))
        message = (
            f"Like {first.columns[0]!r}, {counted(len(columns), 'more column')} "
            f"{DONE[first.action]}: {listing(columns)}."
        )
        findings[rest[0]] = replace(first, columns=columns, message=message)
        absorbed.update(rest[1:])
    return tuple(finding for n, finding in enumerate(findings) if n not in absorbed)
