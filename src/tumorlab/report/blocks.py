"""Any of our pages as a flat list of paragraphs, tables and figures, read from its HTML."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, groupby

from lxml import etree

# What XML cannot hold.
UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
SPACE = re.compile("[ \t\n\r]+")
SIGN = re.compile(r"(?<![^\s(])-(?=\d)")
MARKS = {"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "var": "italic"}
MARKS |= {"code": "code", "kbd": "code", "sub": "sub", "sup": "sup"}
INLINE = {*MARKS, "a", "abbr", "br", "cite", "mark", "q", "samp", "small", "span", "u"}
UNSEEN = {"nav", "script", "style", "template"}
# By tag or by class.
STYLES = {
    **{"h1": "Title", "h2": "Heading2", "h3": "Heading3", "h4": "Heading4", "dt": "Heading4"},
    **{"li": "ListParagraph", "pre": "Code", "footer": "Note", "note": "Note"},
    **{"warning": "Warning", "caption": "Caption", "references": "Bibliography"},
}


@dataclass(frozen=True)
class Span:
    text: str
    marks: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Listing:
    """One list. Its items share a `number`, which no other list of the page has."""

    number: int
    is_ordered: bool
    depth: int


@dataclass(frozen=True)
class Paragraph:
    spans: list[Span]
    style: str = "BodyText"
    listing: Listing | None = None
    anchor: str = ""


@dataclass(frozen=True)
class Grid:
    """The first `n_header` rows are headings."""

    rows: list[list[list[Span]]]
    n_header: int
    caption: list[Span] = field(default_factory=list)


@dataclass(frozen=True)
class Plot:
    png: bytes
    caption: list[Span]


type Block = Paragraph | Grid | Plot


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def with_minus(text: str) -> str:
    """Word ends a line after a hyphen, which would leave a negative number looking positive."""
    return SIGN.sub("\N{MINUS SIGN}", text)


def plain(spans: list[Span]) -> str:
    return "".join(span.text for span in spans)


def blocks_of(page: str, pictures: Mapping[str, bytes]) -> list[Block]:
    """`pictures` has a PNG for the `src` of each image. An unknown element gives its text."""
    body = etree.fromstring(printable(page), etree.HTMLParser(huge_tree=True)).find("body")
    etree.strip_elements(body, etree.Comment, *UNSEEN, with_tail=False)
    blocks: list[Block] = []
    for block in _Walk(pictures).inside(body, Paragraph([])):
        last = blocks[-1] if blocks else None
        if isinstance(block, Grid) and isinstance(last, Paragraph) and last.style == "Caption":
            blocks[-1] = replace(block, caption=last.spans + block.caption)
        else:
            blocks.append(block)
    return blocks


class _Walk:
    def __init__(self, pictures: Mapping[str, bytes]) -> None:
        self.pictures, self.lists = pictures, count(1)

    def inside(self, element: etree._Element, like: Paragraph) -> Iterator[Block]:
        """Text that lies between the element's blocks becomes paragraphs `like` this one."""
        spans = [Span(element.text or "")]
        for child in [*element, None]:
            if child is not None and child.tag in INLINE:
                spans += _spans(child)
            else:
                if plain(spans).strip():
                    yield replace(like, spans=_tidy(spans, keep_spaces=like.style == "Code"))
                spans = []
                if child is None:
                    return
                yield from self._block(child, like)
            spans.append(Span(child.tail or ""))

    def _block(self, element: etree._Element, like: Paragraph) -> Iterator[Block]:
        if element.tag == "table":
            yield from _grid(element)
        elif element.tag == "img":
            own = element.xpath("ancestor::figure[1]/figcaption")
            caption = _tidy(_spans(own[0])) if own else [Span(element.get("alt", ""))]
            png = self.pictures.get(element.get("src"))
            yield Plot(png, caption) if png else replace(like, spans=caption)
        elif element.tag != "figcaption" or not element.xpath("..//img"):
            yield from self.inside(element, self._look(element, like))

    def _look(self, element: etree._Element, like: Paragraph) -> Paragraph:
        if element.tag in ("ul", "ol"):
            depth = like.listing.depth + 1 if like.listing else 0
            like = replace(like, listing=Listing(next(self.lists), element.tag == "ol", depth))
        names = [element.tag] * (like.style != "Bibliography") + element.get("class", "").split()
        style = [like.style, *(STYLES[name] for name in names if name in STYLES)][-1]
        return replace(like, style=style, anchor=element.get("id", like.anchor))


def _grid(table: etree._Element) -> Iterator[Grid]:
    rows = []
    for row in table.xpath("tr | */tr"):
        cells: list[list[Span]] = []
        for cell in row:
            cells += [_tidy(_spans(cell)), *[[]] * (int(cell.get("colspan", 1)) - 1)]
        rows.append(cells)
    if width := max(map(len, rows), default=0):
        caption = [span for each in table.findall("caption") for span in _tidy(_spans(each))]
        rows = [row + [[]] * (width - len(row)) for row in rows]
        yield Grid(rows, len(table.xpath("thead/tr")), caption)


def _spans(element: etree._Element, marks: frozenset[str] = frozenset()) -> list[Span]:
    if element.tag == "br":
        return [Span("\N{LINE SEPARATOR}")]
    if element.tag in MARKS:
        marks |= {MARKS[element.tag]}
    spans = [Span(element.text or "", marks)]
    for child in element:
        spans += [*_spans(child, marks), Span(child.tail or "", marks)]
    return spans


def _tidy(spans: list[Span], *, keep_spaces: bool = False) -> list[Span]:
    """White space as a browser shows it. A new line that is left is a break."""
    tidy = []
    for marks, group in groupby((span for span in spans if span.text), lambda span: span.marks):
        text = plain(list(group))
        text = text if keep_spaces else SPACE.sub(" ", text)
        tidy.append(Span(text.replace("\N{LINE SEPARATOR}", "\n"), marks))
    if tidy:
        ends = "\n" if keep_spaces else " "
        tidy[0] = Span(tidy[0].text.lstrip(ends), tidy[0].marks)
        tidy[-1] = Span(tidy[-1].text.rstrip(ends), tidy[-1].marks)
    return tidy
