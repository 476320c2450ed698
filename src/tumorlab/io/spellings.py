"""Whether two labels are one class: certainly, possibly, or not.

One letter parts `malignent` from `malignant`, but also `LumA` from `LumB`, and `hepatoma` from
`hematoma`. So only a slip in a word that we know is certain, and any other is a doubt.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from tumorlab.io.text import key_of

YES = frozenset(["yes", "y", "true", "t", "1", "positive", "pos", "+", "present"])
NO = frozenset(["no", "n", "false", "f", "0", "negative", "neg", "-", "absent"])
# The ways to write each side of a question that has two.
OPPOSITES = (
    (YES, NO),
    (frozenset(["malignant", "malig", "mal", "m"]), frozenset(["benign", "ben", "b"])),
    (frozenset(["male", "m"]), frozenset(["female", "f"])),
    (
        frozenset(["mutant", "mutated", "mutation", "mut"]),
        frozenset(["wildtype", "wild", "wt"]),
    ),
)
# The slips that leave each word unmistakable.
KNOWN_WORDS = {"malignant": 2, "positive": 2, "negative": 2} | dict.fromkeys(
    ("benign", "cancer", "tumour", "normal", "abnormal", "healthy", "control", "recurrence"), 1
)
# Prefixes that make another diagnosis of a word.
CONTRASTS = (
    *("a", "ab", "an", "de", "dys", "im", "in", "no", "non", "not", "un", "pre", "peri", "post"),
    *("para", "hyper", "hypo", "micro", "macro", "intra", "inter", "extra", "uni", "bi", "fe"),
)
SHORTEST_MISSPELT, SHORTEST_TWICE_MISSPELT = 5, 9
LONGEST_ABBREVIATION = 5
# Words, split at a change of case too; numbers; and the signs that are no hyphen.
PART = re.compile(r"[^\W\d_]+(?:\d[a-z]{2,})?|\d+(?:[.,/-]\d+)*|[+<>=≤≥±]|^-|-(?!\w)|-(?=\w*\+)")
CHANGE_OF_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[a-z])")
# The part of a name that tells a grade or a subtype, where one character is the whole difference.
MARK = re.compile(r"[ivx]+[a-d]?|.|[\W\d]+")


@lru_cache(maxsize=1024)
def parts_of(label: str) -> tuple[str, ...]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label))
    plain = re.sub("[\u2010-\u2015\u2212]", "-", plain)
    return tuple(PART.findall(CHANGE_OF_CASE.sub(" ", plain)))


def words_of(label: str) -> list[str]:
    return [part.casefold() for part in parts_of(label)]


def are_opposites(first: str, second: str) -> bool:
    a, b = _joined(first), _joined(second)
    return any((a in yes and b in no) or (b in yes and a in no) for yes, no in OPPOSITES)


def standard_spellings(labels: Sequence[str]) -> list[int]:
    """For each label, the one that it certainly stands for. The commonest are given first."""
    # A question mark is the pathologist's doubt, and no slip.
    plain = [_joined(label) + "?" * ("?" in label) or label for label in labels]
    corrected = [
        "".join(map(_corrected, words_of(label))) + "?" * ("?" in label) for label in labels
    ]
    meant = [right if right in plain else own for own, right in zip(plain, corrected, strict=True)]
    for sides in OPPOSITES:
        present = [[word for word in meant if word in side] for side in sides]
        # With a third class about, `B` might be `borderline`.
        if all(present) and sum(map(len, present)) == len(meant):
            meant = [max(present[word in sides[1]], key=len) for word in meant]
    return [plain.index(word) for word in meant]


def may_be_one(first: str, second: str) -> bool:
    """Whether one label may be the other, misspelt, cut short or in other words."""
    a, b = sorted((first, second), key=lambda label: len(_joined(label)))
    short, long = _joined(a), _joined(b)
    if not short:
        return False
    if short == long or any({short, long} <= side for sides in OPPOSITES for side in sides):
        return True
    if {short, long} <= {"cancer", "malignant", "malignancy"}:
        return True
    if long.upper() == long.lower():
        # In a script with no case, one character is a word.
        return False
    return _is_abbreviation(short, b) or _is_slip(a, b)


def may_belong_to(label: str, positive: str, *, is_rare: bool) -> bool:
    """A wider doubt, for a label that is about to count against the `positive` one."""
    own, wanted = words_of(label), words_of(positive)
    is_negated = set(own) & {*CONTRASTS, "free", "without", "adjacent", "benign", *NO} - set(wanted)
    if set(wanted) < set(own) and not is_negated and len(_joined(positive)) >= SHORTEST_MISSPELT:
        return True
    a, b = _joined(label), _joined(positive)
    is_near = len(b) > 2 and _distance(a, b) <= 1 + (len(b) > SHORTEST_MISSPELT)
    return is_rare and is_near and _marks(label) == _marks(positive) and not _is_contrast(a, b)


def _joined(label: str) -> str:
    return "".join(words_of(key_of(label) if label[:1].isdigit() else label))


def _marks(label: str) -> list[str]:
    return [word for word in words_of(label) if MARK.fullmatch(word)]


def _corrected(word: str) -> str:
    for known, n_slips in KNOWN_WORDS.items() if word not in KNOWN_WORDS else ():
        max_slips = n_slips if word[0] == known[0] else 1
        if _distance(word, known) <= max_slips and not _is_contrast(word, known):
            return known
    return word


def _is_abbreviation(short: str, label: str) -> bool:
    words = words_of(label)
    if not short.isalpha() or _marks(label) or re.fullmatch("[ivx]+", short):
        return False
    is_start = len(words) == 1 and words[0].startswith(short) and len(words[0]) > len(short) + 1
    return is_start or (len(words) > 1 and short == "".join(word[0] for word in words))


def _is_slip(first: str, second: str) -> bool:
    if _marks(first) != _marks(second):
        return False
    a, b = parts_of(first), parts_of(second)
    pairs = zip(a, b, strict=True) if len(a) == len(b) else [("".join(a), "".join(b))]
    return all(_is_misspelt(*pair) for pair in pairs)


def _is_misspelt(first: str, second: str) -> bool:
    a, b = first.casefold(), second.casefold()
    length = max(len(a), len(b))
    if a == b or (length > 2 and sorted(a) == sorted(b) and _distance(a, b) == 1):
        return True
    is_abbreviation = first.isupper() and second.isupper() and length <= LONGEST_ABBREVIATION
    is_subtype = a[:-1] == b[:-1] and {a[-1], b[-1]} <= set("abc")
    if length < SHORTEST_MISSPELT or is_abbreviation or is_subtype or _is_contrast(a, b):
        return False
    # Beside one word that we know, a stranger is the likelier to be a slip.
    is_familiar = a[0] == b[0] and (a in KNOWN_WORDS) != (b in KNOWN_WORDS)
    return _distance(a, b) <= 1 + (length >= SHORTEST_TWICE_MISSPELT) + is_familiar


def _is_contrast(a: str, b: str) -> bool:
    """Whether they are one stem under different prefixes, as `typical` and `atypical` are."""
    stems = [{word[len(p) :] for p in ("", *CONTRASTS) if word.startswith(p)} for word in (a, b)]
    return any(len(stem) > 2 for stem in stems[0] & stems[1])


def _distance(a: str, b: str) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours (optimal string alignment)."""
    if abs(len(a) - len(b)) > 3:
        return abs(len(a) - len(b))
    costs = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            cost = min(costs[i][j] + (x != y), costs[i + 1][j] + 1, costs[i][j + 1] + 1)
            if i and j and (x, y) == (b[j - 1], a[i - 1]):
                cost = min(cost, costs[i - 1][j - 1] + 1)
            costs[i + 1][j + 1] = cost
    return costs[-1][-1]
