"""What a column's name says about its role. Each rule is also checked against the values."""

import re
import unicodedata
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PERSON = _set(
    "patient subject participant person individual donor woman man case mrn nhs ssn pid "
    "pat pt subj paciente patienten paziente"
)
SPECIMEN = _set(
    "sample specimen record study accession slide image img file scan exam registry chart "
    "hospital medical row serial lab"
)
NUMBERED = _set("no nr num number code key index name nummer")
IDENTIFIER = _set("id ids uid uuid guid identifier barcode mrn ssn pid accession filename")
PERSONAL = _set(
    "surname firstname lastname initials email phone telephone address postcode zipcode"
)
# Many patients share one of these, so it never stands for the patient.
SHARED = _set("visit encounter timepoint doctor physician surgeon reader radiologist provider")
SITE = _set(
    "site centre center hospital clinic institution institute facility cohort batch plate "
    "scanner lab laboratory origin source study trial operator run machine instrument device "
    "dataset manufacturer vendor kit lot biobank"
)
BESIDE_SITE = NUMBERED | _set(
    "id of sample patient data recruiting recruitment enrolling enrolment enrollment collection "
    "referring treating clinical medical assay sequencing processing acquisition imaging model "
    "type group label"
)
ANATOMY = re.compile(
    r"\b(left|right|head|neck|trunk|torso|limbs?|arm|leg|upper|lower|breast|lung|colon|rectum|"
    r"liver|skin|oral|tongue|stomach|prostate|bone|brain|lobe|proximal|distal|\w*pharynx|larynx)\b"
)
FOLLOW_UP = re.compile(
    r"\b(follow ?up|fu|fup|futime|fustat|surv|survival|survived|os|dfs|pfs|rfs|dss|efs|ttp|"
    r"death|died|dead|deceased|alive|mortality|vital status|censor\w*|exit|"
    r"last (contact|seen|visit|known)|(time|days|weeks|months|years) (to|until)|"
    r"recurrence|recurred|relapsed?|progression|post ?(op|operative|treatment|surgery)|"
    r"verification|(verified|confirmed) by|basis of diagnosis|reference standard|"
    r"after (diagnosis|surgery|treatment|biopsy))\b"
)
BEFOREHAND = _set(
    "history hx prior previous family baseline pre past risk predicted score cell cells "
    "ligand mother father since"
)
VERDICT = _set(
    "diagnosis diagnoses dx histology histopathology histological pathology biopsy outcome label "
    "class target malignant malignancy benign stage response verification confirmed final "
    "status treatment treated therapy chemotherapy chemo radiotherapy surgery icd"
)
JOINED_ID = re.compile(rf"({'|'.join(sorted(PERSON | SPECIMEN))})(id|no|nr|num|number|name|code)")


@lru_cache(maxsize=2**15)
def words_of(name: str) -> tuple[str, ...]:
    """`patientID_2` is ("patient", "id", "2")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    words = re.findall(r"[^\W\d_]+|\d+", spaced.lower().replace("#", " no "))
    joined = [JOINED_ID.fullmatch(word) for word in words]
    return tuple(
        part
        for word, match in zip(words, joined, strict=True)
        for part in (match.groups() if match else [word])
    )


def names_person(name: str) -> bool:
    words = set(words_of(name))
    if words & {"usubjid", "subjid"}:
        return True
    # On their own these are a prothrombin time and a tumour stage.
    if words <= {"pt", "pat", "man", "woman"}:
        return False
    return bool(words & PERSON) and words <= PERSON | NUMBERED | IDENTIFIER | SPECIMEN | {"unique"}


def names_identifier(name: str) -> bool:
    words = words_of(name)
    # ID1 to ID4 are genes.
    if len(words) == 2 and words[0] == "id" and words[1].isdigit():
        return False
    if names_person(name) or set(words) & (IDENTIFIER | PERSONAL) or words[:1] == ("unnamed",):
        return True
    return bool(words) and set(words) <= SPECIMEN | NUMBERED | {"first", "last", "full"}


def names_shared_identifier(name: str) -> bool:
    return bool(set(words_of(name)) & (SHARED | PERSONAL | SITE - SPECIMEN))


def names_site(name: str) -> bool:
    words = {word for word in words_of(name) if not word.isdigit()}
    return bool(words & SITE) and words <= SITE | BESIDE_SITE


def names_follow_up(name: str) -> bool:
    words = words_of(name)
    return bool(FOLLOW_UP.search(" ".join(words))) and not set(words) & BEFOREHAND


def names_bare_time(name: str) -> bool:
    """Survival data call the time under observation `time` or `t`."""
    return words_of(name)[:1] in (("t",), ("time",)) and set(words_of(name)[1:]) <= _set(
        "days weeks months years"
    )


def names_date(name: str) -> bool:
    return bool(set(words_of(name)) & {"date", "dob", "timestamp", "datetime", "datum", "fecha"})


def names_verdict(name: str, target: str) -> bool:
    words, of_target = set(words_of(name)), set(words_of(target))
    repeats_target = of_target <= words <= of_target | _set("type code group binary flag result")
    return bool(words & VERDICT or repeats_target) and not words & BEFOREHAND
