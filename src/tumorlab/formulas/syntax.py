"""From text to a tree. It is only ever read: no part of it is run as code."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tumorlab.errors import InputError, Option, Text
from tumorlab.scoring.terms import PRECEDENCE

MAX_LENGTH, MAX_DEPTH = 20_000, 40
TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    | (?P<name>\w[\w.]*(?:[ ]+\w[\w.]*)*)
    | `(?P<quoted>[^`]+)`
    | ["“](?P<text>[^"”]*)["”] | ['‘](?P<text2>[^'’]*)['’]
    | (?P<sign>\*\*|[<>=!]=|[-+*/:^<>=(),.\[\]])""",
    re.VERBOSE,
)
CLOSING = {"(": ")", "[": "]"}


@dataclass(frozen=True)
class Node:
    """`op` is an operator, or one of "name", "number", "text", ".", "group", "call" and "keyword".

    A "sum" has all its terms as `args`, so that a long one makes no deep tree.
    """

    op: str
    args: tuple[Node, ...] = ()
    text: str = ""

    def nodes(self) -> Iterator[Node]:
        yield self
        for arg in self.args:
            yield from arg.nodes()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.text for node in self.nodes() if node.op == "name"))


def fault(text: Text, columns: Iterable[str] = ()) -> InputError:
    return InputError(t"{Option('formula')} cannot be used: {text}", columns=columns)


def parse(text: str, columns: Iterable[str] = ()) -> Node:
    """The exact name of one of the `columns` is a name, whatever signs it holds."""
    if len(text) > MAX_LENGTH:
        raise fault(f"it has more than {MAX_LENGTH:,} characters.")
    parser = _Parser(text, list(_tokens(text, [name for name in columns if name in text])))
    tree = parser.expression(0, 0)
    parser.expect("")
    return tree


def _tokens(text: str, columns: list[str]) -> Iterator[tuple[str, str, int]]:
    """Each one's kind, its text and its place. A sign is its own kind."""
    at = 0
    while (at := len(text) - len(text[at:].lstrip())) < len(text):
        found = TOKEN.match(text, at)
        exact = [
            name
            for name in columns
            if text.startswith(name, at)
            and at + len(name) > (found.end() if found else at)
            and not re.match(r"[\w.]", text[at + len(name) :])
        ]
        if name := max(exact, key=len, default=""):
            yield "name", name, at
        elif found and (kind := found.lastgroup):
            own = found[kind].replace("**", "^") if kind == "sign" else found[kind]
            yield {"sign": own, "quoted": "name", "text2": "text"}.get(kind, kind), own, at
        else:
            yield "unknown", text[at], at
            return
        at += len(name or (found[0] if found else ""))
    yield "", "", at


class _Parser:
    """Precedence climbing."""

    def __init__(self, text: str, tokens: list[tuple[str, str, int]]) -> None:
        self.text, self.tokens = text, tokens[::-1]

    @property
    def next(self) -> str:
        return self.tokens[-1][0]

    def accept(self, kind: str) -> bool:
        return self.next == kind and bool(self.tokens.pop())

    def expect(self, kind: str) -> None:
        if not self.accept(kind):
            raise self.unexpected()

    def unexpected(self) -> InputError:
        kind, text, at = self.tokens[-1]
        if not kind:
            return fault("it ends too soon. Look for an open bracket, or a sign with no term.")
        after = f"after {self.text[:at].strip()[-30:]!r}" if at else "at its start"
        return fault(
            f"{text!r} is out of place {after}. Join terms with +, and put a column's name in "
            "`backticks` if it holds signs."
        )

    def expression(self, lowest: int, depth: int) -> Node:
        tree = self.operand(depth)
        while (rank := PRECEDENCE.get(op := self.next, -1)) >= lowest:
            if op in "+-":
                parts = [tree]
                while self.next in ("+", "-"):
                    is_added = self.tokens.pop()[0] == "+"
                    part = self.expression(rank + 1, depth + 1)
                    parts.append(part if is_added else Node("negative", (part,)))
                tree = Node("sum", tuple(parts))
            else:
                self.tokens.pop()
                depth += 1
                tree = Node(op, (tree, self.expression(rank + (op != "^"), depth)))
        return tree

    def operand(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise fault(f"it is nested more than {MAX_DEPTH} deep.")
        if self.next not in ("name", "number", "text", ".", "-", *CLOSING):
            raise self.unexpected()
        kind, text, _ = self.tokens.pop()
        if kind == "-":
            return Node("negative", (self.expression(PRECEDENCE["negative"], depth + 1),))
        if kind == "(":
            inner = self.expression(0, depth + 1)
            self.expect(")")
            return Node("group", (inner,))
        if kind == "[":
            return Node("call", self.arguments("]", depth), "c")
        if kind == "name" and self.accept("("):
            return Node("call", self.arguments(")", depth), text)
        return Node(kind, text=text)

    def arguments(self, closing: str, depth: int) -> tuple[Node, ...]:
        found: list[Node] = []
        while not found or self.accept(","):
            argument = self.expression(0, depth + 1)
            if argument.op == "name" and self.accept("="):
                argument = Node("keyword", (self.expression(0, depth + 1),), argument.text)
            found.append(argument)
        self.expect(closing)
        return tuple(found)
