"""Damage saved models in many ways. Each must be refused by name, or score without harm.

usage: NUMBA_BOUNDSCHECK=1 python tests/fuzz_models.py SEED N_FOR_EACH_MODEL

Prints, for each model, what became of an intact copy and of the damaged ones.
"""

import faulthandler
import io
import json
import random
import resource
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import tumorlab
from tumorlab.model.archive import FORMAT_VERSION

FOLDER = Path(__file__).parent / "saved_models" / f"format-{FORMAT_VERSION}"
ODD = [None, True, -1, 0, 1, 2, 10**9, 10**30, -0.5, 1e308, "", "x", [], [0], {}, {"kind": "chain"}]


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


def damage_manifest(entries, draw):
    manifest = json.loads(entries["manifest.json"])
    spots = list(places(manifest if draw.random() < 0.4 else manifest["scorer"]))
    node, key = draw.choice(spots)
    if (how := draw.random()) < 0.15:
        del node[key]
    elif how < 0.5:
        donor, other = draw.choice([(n, k) for n, k in spots if type(n[k]) is type(node[key])])
        node[key] = json.loads(json.dumps(donor[other]))
    else:
        node[key] = draw.choice(ODD)
    entries["manifest.json"] = json.dumps(manifest).encode()


def damage_array(entries, draw):
    name = draw.choice([name for name in entries if name.endswith(".npy")])
    array = np.load(io.BytesIO(entries[name]))
    if draw.random() < 0.6 and array.size:
        odd = [-1, -2, -3, 0, array.size, array.size - 1, 2**40, -(2**63), 2**63 - 1]
        odd += [1e308, -1e308, np.nan] * (array.dtype.kind == "f")
        array.flat[draw.choice([0, -1, draw.randrange(array.size)])] = draw.choice(odd)
    else:
        shapes = (
            array[1:],
            array[:0],
            array.T,
            array[None],
            array.ravel(),
            array[..., :1],
            array.sum(),
        )
        array = np.array(draw.choice([*shapes, array.astype("f4"), array.astype(">i2")]), order="C")
    np.save(buffer := io.BytesIO(), array)
    entries[name] = buffer.getvalue()


def repacked(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    change(entries)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, entry in entries.items():
            archive.writestr(name, entry)
    return buffer.getvalue()


def damaged(content, draw):
    if (how := draw.random()) < 0.1:
        at = draw.randrange(len(content))
        return content[:at] + draw.choice([b"", draw.randbytes(4) + content[at + 4 :]])
    damage = damage_manifest if how < 0.55 else damage_array
    return repacked(content, lambda entries: damage(entries, draw))


def try_out(path, new):
    try:
        model = tumorlab.load(path)
    except tumorlab.InputError as error:
        assert str(path) in str(error), error
        return "refused"
    if model.assay:
        new = FOLDER / "counts.csv"
    options = {"image": "scan", "within": path.parent} if model.imaging else {}
    if model.imaging and model.imaging.encoder:
        options["encoder"] = FOLDER / "encoder"
    try:
        scores = model.predict(new, explain=True, **options).filter(regex=r"^p_|^risk_\d")
    except tumorlab.InputError as error:
        return "needs an extra" if error.kind == "environment" else "refused"
    if scores.columns[0].startswith("p_"):
        np.testing.assert_allclose(scores.sum(axis=1, skipna=False), 1)
    assert ((scores >= 0) & (scores <= 1 + 1e-9)).all(axis=None)
    return "scored"


def fuzz(file, scratch, new, seed, n_copies):
    def outcome_of(content, label):
        faulthandler.dump_traceback_later(120, exit=True)
        (path := scratch / file.name).write_bytes(content)
        try:
            return try_out(path, new)
        except Exception as error:
            print(file.name, label, repr(error)[:150], file=sys.stderr)
            return "failed"

    content = file.read_bytes()
    draws = (random.Random(f"{seed} {file.name} {n}") for n in range(n_copies))
    return {
        # Packed as the damaged ones are, so that a refusal is known to be for the damage.
        "intact": outcome_of(repacked(content, lambda entries: None), "intact"),
        "damaged": Counter(outcome_of(damaged(content, draw), n) for n, draw in enumerate(draws)),
    }


def main(seed, n_each):
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)
    new, outcomes = pd.read_csv(FOLDER / "new.csv"), {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in {*new.scan, *new.outline}:
            (FOLDER / name).copy_into(scratch)
        for file in sorted(FOLDER.glob("*.tumorlab")):
            n_copies = n_each if file.stat().st_size < 200_000 else n_each // 5
            outcomes[file.stem] = fuzz(file, Path(scratch), new, seed, n_copies)
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
