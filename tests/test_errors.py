"""Errors are data, and no message is written for one interface."""

import ast
import copy
import pickle
import re
from pathlib import Path

import pandas as pd
import pytest
from cohorts import clinic

import tumorlab
from tumorlab import options
from tumorlab.errors import InputError, Message, Option, as_flag, as_keyword, in_plain_words
from tumorlab.options.declaration import Options
from tumorlab.web.fields import as_label

SOURCE = Path(tumorlab.__file__).parent
DECLARED = {
    name
    for each in vars(options).values()
    if isinstance(each, type) and issubclass(each, Options)
    for name in each.declared()
}
FLAG = re.compile(rf"(?<![\w-])({'|'.join(as_flag(Option(n)) for n in DECLARED)})(?![\w-])")
# They write the command that repeats a run.
WRITE_COMMANDS = ("workflows/provenance.py", "workflows/demo.py")
DROP = Option("drop", "tumour size", ("age", "tumour size"))


@pytest.mark.parametrize(
    ("spell", "text"),
    [
        (as_flag, "'--keep'. --miss-rate is set, so use --drop 'tumour size'."),
        (as_keyword, "'--keep'. `miss_rate` is set, so use `drop='tumour size'`."),
        (as_label, "'--keep'. “Miss rate” is set, so use “Leave out: tumour size”."),
        (
            in_plain_words,
            "'--keep'. The option “miss rate” is set, so use the option “drop: tumour size”.",
        ),
    ],
)
def test_each_interface_words_the_options_and_nothing_else(spell, text):
    column, remedy = "--keep", Message(t"so use {DROP}")
    assert Message(t"{column!r}. {Option('miss_rate')} is set, {remedy}.").worded(spell) == text


@pytest.mark.parametrize("carry", [lambda error: pickle.loads(pickle.dumps(error)), copy.deepcopy])
def test_an_error_reaches_another_process_whole(carry):
    error = carry(InputError(t"Use {DROP}.", "bad_values", ["tumour size"], [2.0, "big"]))
    assert (error.kind, error.columns, error.values) == (
        "bad_values",
        ("tumour size",),
        ("2", "big"),
    )
    assert (str(error), error.options) == ("Use `drop='tumour size'`.", (DROP,))
    assert error.message.worded(as_flag) == "Use --drop 'tumour size'."


def refusal(data, **given):
    with pytest.raises(InputError) as raised:
        tumorlab.audit(data, **{"target": "diagnosis"} | given)
    return raised.value


@pytest.mark.parametrize(
    ("changes", "kind", "column", "values", "mends"),
    [
        (
            {"size": ["huge"] * 30 + [1.5, 2.5, 4.1, 7.3, 9.2] * 26},
            "bad_values",
            "size",
            ("huge",),
            "numeric",
        ),
        ({"size": ["1,5", "2.5", "1,234", "7"] * 40}, "ambiguous", "size", None, "decimal"),
        ({"diagnosis": [0, 1] * 78 + [9] * 4}, "outcome", "diagnosis", ("9",), "missing"),
        ({"diagnosis": range(160)}, "outcome", "diagnosis", (), "target"),
    ],
)
def test_a_fault_in_a_table_says_what_it_concerns(changes, kind, column, values, mends):
    error = refusal(clinic().assign(**changes))
    assert (error.kind, error.columns, error.options[0].name) == (kind, (column,), mends)
    assert values is None or error.values == values
    assert as_flag(error.options[0]) in error.message.worded(as_flag)


def test_an_option_comes_with_its_choices(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for year in ("2023", "2024"):
            clinic().to_excel(book, sheet_name=year, index=False)
    sheets = Option("sheet", choices=("2023", "2024"))
    for given, kind, option in [
        ({}, "ambiguous", sheets),
        ({"sheet": "2025"}, "unknown_value", sheets),
        ({"sheet": 1, "drop": "sise"}, "unknown_column", Option("drop", choices=tuple(clinic()))),
        ({"decimal": ";"}, "option", Option("decimal", choices=(".", ","))),
    ]:
        error = refusal(path, **given)
        assert (error.kind, error.options) == (kind, (option,))


def is_option(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Option"


def flags_in(tree):
    texts = (n.value for n in ast.walk(tree) if isinstance(n, ast.Constant))
    return [flag for text in texts if isinstance(text, str) for flag in FLAG.findall(text)]


def undeclared_in(tree):
    names = (node.args[0] for node in ast.walk(tree) if is_option(node) and node.args)
    return [n.value for n in names if isinstance(n, ast.Constant) and n.value not in DECLARED]


def has_parts(node):
    return is_option(node) or isinstance(node, ast.TemplateStr)


def bound_to_parts(nodes):
    assignments = (node for node in nodes if isinstance(node, ast.Assign))
    return {ast.unparse(each.targets[0]) for each in assignments if has_parts(each.value)}


TREES = {p.relative_to(SOURCE).as_posix(): ast.parse(p.read_bytes()) for p in SOURCE.rglob("*.py")}
CONSTANTS = bound_to_parts(node for tree in TREES.values() for node in tree.body)


def flattened_in(tree):
    """Options and templates inside an f-string, which would print their repr."""
    found = []
    for scope in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        bound = CONSTANTS | bound_to_parts(ast.walk(scope))
        put_in = (n.value for n in ast.walk(scope) if isinstance(n, ast.FormattedValue))
        found += [ast.unparse(n) for n in put_in if has_parts(n) or ast.unparse(n) in bound]
    return found


@pytest.mark.parametrize(
    ("check", "example", "exempt"),
    [
        (flags_in, "f'Use --max-features {n}.'", ("cli/", *WRITE_COMMANDS)),
        (undeclared_in, "t'Use {Option('dorp')}.'", ()),
        (flattened_in, "def f():\n remedy = t'Use {drop}.'\n return f'No. {remedy}'", ()),
    ],
)
def test_the_source_names_options_only_as_objects(check, example, exempt):
    assert check(ast.parse(example))
    found = {name: check(tree) for name, tree in TREES.items() if not name.startswith(exempt)}
    assert {name: faults for name, faults in found.items() if faults} == {}


def test_no_template_names_a_flag():
    pages = {path.name: FLAG.findall(path.read_text("utf-8")) for path in SOURCE.rglob("*.html")}
    assert pages
    assert {name: flags for name, flags in pages.items() if flags} == {}
