"""What a column's name suggests about its role. The values decide."""

import re
import unicodedata
from functools import lru_cache

from tumorlab.io import vocabulary as v
from tumorlab.io.vocabulary import BEFOREHAND

NUMBERED_THINGS = sorted(v.PERSON | v.SPECIMEN | v.PLACE | {"centre", "center", "batch"})
JOINED_ID = re.compile(
    rf"({'|'.join(NUMBERED_THINGS)})(id|no|nr|num|number|nummer|name|code|编号|姓名)"
)
JOINED_TIME = re.compile(r"(\w+)(time|date|status|days|months|years)")
# OS9, DSS1, PID1, ID4: a gene's symbol is one word, whatever it starts with.
SYMBOL = re.compile(r"([A-Z]+|[a-z])\d+[A-Z]?\d*")


def folded(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


@lru_cache(maxsize=2**15)
def words_of(name: str) -> tuple[str, ...]:
    """`patientID_2` is ("patient", "id", "2")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", folded(name))
    words = re.findall(r"[^\W\d_]+|\d+", spaced.lower().replace("#", " no "))
    joined = [JOINED_ID.fullmatch(word) or JOINED_TIME.fullmatch(word) for word in words]
    return tuple(
        part
        for word, match in zip(words, joined, strict=True)
        for part in (match.groups() if match else [word])
    )


def mentions(name: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.search(" ".join(words_of(name))))


def is_symbol(name: str) -> bool:
    return bool(SYMBOL.fullmatch(name))


def is_beforehand(name: str) -> bool:
    return bool(set(words_of(name)) & BEFOREHAND)


def names_person(name: str) -> bool:
    words = set(words_of(name))
    if words & {"usubjid", "subjid"}:
        return True
    # On their own these are a prothrombin time and a tumour stage.
    if words <= {"pt", "pat", "man", "woman"}:
        return False
    others = v.NUMBERED | v.IDENTIFIER | v.SPECIMEN | {"unique", "de", "du", "del", "do"}
    return bool(words & v.PERSON) and words <= v.PERSON | others


def names_identifier(name: str) -> bool:
    words = words_of(name)
    if is_symbol(name) or (len(words) == 2 and words[0] == "id" and words[1].isdigit()):
        return False
    if names_person(name) or set(words) & (v.IDENTIFIER | v.PERSONAL) or words[:1] == ("unnamed",):
        return True
    return bool(words) and set(words) <= v.SPECIMEN | v.NUMBERED | {"first", "last", "full"}


def names_shared_identifier(name: str) -> bool:
    words = set(words_of(name)) - v.SPECIMEN
    is_shared = bool(words & (v.SHARED | v.PERSONAL | v.PLACE))
    return is_shared or mentions(" ".join(words), v.INSTITUTION)


def names_only_a_site(name: str) -> bool:
    words = {word for word in words_of(name) if not word.isdigit()} - v.BESIDE_PLACE
    return bool(words) and all(word in v.PLACE or v.INSTITUTION.search(word) for word in words)


def names_follow_up(name: str) -> bool:
    return (mentions(name, v.FOLLOW_UP) or mentions(name, v.PROGNOSIS)) and not is_beforehand(name)


def names_bare_time(name: str) -> bool:
    """Survival data call the time under observation `time` or `t`."""
    first, *others = words_of(name) or ("",)
    return first in ("t", "time") and all(map(v.DURATION.fullmatch, others))


def is_bare_duration(name: str) -> bool:
    """`months`, `dtime` or `time_to_x`. A duration of smoking or symptoms says what it is."""
    words = words_of(name)
    others = [word for word in words if len(word) > 3 and not v.DURATION.fullmatch(word)]
    return not others or "to" in words


def names_verdict(name: str, target: str) -> bool:
    words = set(words_of(name))
    repeats_target = words <= set(words_of(target)) | v.BESIDE_VERDICT
    return bool(words & v.VERDICT or repeats_target) and not is_beforehand(name)
