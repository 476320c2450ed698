"""`report.docx`. The text is made as XML in one piece: python-docx takes seconds, cell by cell."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

import docx
from docx.document import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.shape import CT_Inline
from docx.shared import Inches, Length, Twips
from lxml import etree

from tumorlab.exhibits.figures import DPI
from tumorlab.report.blocks import Block, Grid, Listing, Paragraph, Plot, Span, plain
from tumorlab.report.word_tables import MARGIN, PAGE, UPRIGHT, Layout, layout_of, unbroken

STYLES = files("tumorlab.report") / "templates" / "word.xml"
# In the order that Word demands.
MARKS = {
    "code": '<w:rStyle w:val="InlineCode"/>',
    "bold": "<w:b/>",
    "italic": "<w:i/>",
    "sub": '<w:vertAlign w:val="subscript"/>',
    "sup": '<w:vertAlign w:val="superscript"/>',
}
TEXT = '<w:t xml:space="preserve">'
BREAKS = {ord("\n"): f"</w:t><w:br/>{TEXT}", ord("\t"): f"</w:t><w:tab/>{TEXT}"}
# A table of up to this many rows is kept on one page.
SHORT = 20
# Two square plots then share a page with some text.
SCALE, MAX_HEIGHT = 0.85, Inches(8.5)
# What python-docx's blank document has, and ours has no use for.
UNUSED = re.compile(r"/(thumbnail|customXml|stylesWithEffects|webSettings|extended-properties)$")


def write_document(path: Path, blocks: Sequence[Block]) -> None:
    document = _blank()
    writer = _Writer(document)
    _fill(document.element.body, "".join(writer.body(blocks)))
    _fill(document.part.numbering_part.element, _numbering(writer.lists))
    document.save(saved := io.BytesIO())
    # Again, without the time of day.
    with zipfile.ZipFile(saved) as stamped, zipfile.ZipFile(path, "w") as archive:
        for name in stamped.namelist():
            archive.writestr(zipfile.ZipInfo(name), stamped.read(name), zipfile.ZIP_DEFLATED, 3)


def _blank() -> Document:
    document = docx.Document()
    for links in (document.part.rels, document.part.package.rels):
        for key in [key for key, link in links.items() if UNUSED.search(link.reltype)]:
            del links[key]
    document.core_properties._element.clear()
    _fill(document.styles.element, STYLES.read_text("utf-8"))
    # Or Word opens it in compatibility mode.
    _fill(
        document.settings.element,
        '<w:compat><w:compatSetting w:name="compatibilityMode" w:val="15" '
        'w:uri="http://schemas.microsoft.com/office/word"/></w:compat>',
    )
    return document


def _fill(element: etree._Element, xml: str) -> None:
    element[:] = parse_xml(f"<w:all {nsdecls('w', 'r')}>{xml}</w:all>")


class _Writer:
    def __init__(self, document: Document) -> None:
        self.part = document.part
        self.lists: dict[Listing, None] = {}
        self.counts: Counter[str] = Counter()
        footer, self.footer = self.part.add_footer_part()
        _fill(footer.element, _paragraph("Footer", _field("PAGE", 1)))

    def body(self, blocks: Sequence[Block]) -> Iterator[str]:
        layouts = {n: layout_of(block) for n, block in enumerate(blocks) if isinstance(block, Grid)}
        sideways = _sideways(blocks, layouts)
        for n, block in enumerate(blocks):
            if n and sideways[n] != sideways[n - 1]:
                yield _paragraph("Cell", "", self._section(sideways[n - 1]))
            if isinstance(block, Grid):
                yield from self._table(block, layouts[n])
            elif isinstance(block, Plot):
                yield self._figure(block)
            else:
                yield self._text(block)
        if isinstance(blocks[-1], Grid):
            yield _paragraph("Cell", "")
        yield self._section(sideways[-1])

    def _section(self, is_sideways: bool) -> str:
        width, height = PAGE[::-1] if is_sideways else PAGE
        margins = "".join(f' w:{side}="{MARGIN}"' for side in ("top", "right", "bottom", "left"))
        return (
            f'<w:sectPr><w:footerReference w:type="default" r:id="{self.footer}"/>'
            f'<w:pgSz w:w="{width}" w:h="{height}"{' w:orient="landscape"' * is_sideways}/>'
            f'<w:pgMar{margins} w:header="624" w:footer="624" w:gutter="0"/></w:sectPr>'
        )

    def _text(self, block: Paragraph) -> str:
        bullet = ""
        if listing := block.listing:
            self.lists[listing] = None
            bullet = f'<w:numPr><w:ilvl w:val="0"/><w:numId w:val="{listing.number}"/></w:numPr>'
        return _paragraph(block.style, _runs(block.spans), bullet)

    def _label(self, kind: str) -> str:
        """A field, so that Word numbers them anew when the authors move or delete one."""
        self.counts[kind] += 1
        number = _field(f"SEQ {kind} \\* ARABIC", self.counts[kind], "bold")
        return _run(f"{kind} ", "bold") + number + _run(". ", "bold")

    def _figure(self, plot: Plot) -> str:
        link, image = self.part.get_or_add_image(io.BytesIO(plot.png))
        width, height = (Inches(n / DPI) for n in (image.px_width, image.px_height))
        scale = min(SCALE, Twips(UPRIGHT) / width, MAX_HEIGHT / height)
        label, size = self._label("Figure"), [Length(int(scale * n)) for n in (width, height)]
        inline = CT_Inline.new_pic_inline(self.counts["Figure"], link, image.filename, *size)
        inline.docPr.set("descr", plain(plot.caption))
        drawing = f"<w:r><w:drawing>{etree.tostring(inline, encoding=str)}</w:drawing></w:r>"
        return _paragraph("Figure", drawing) + _paragraph("Caption", label + _runs(plot.caption))

    def _table(self, grid: Grid, layout: Layout) -> Iterator[str]:
        caption = self._label("Table") + _runs(grid.caption)
        for widths in layout.pieces:
            yield _paragraph("TableCaption", caption)
            caption = _run(f"Table {self.counts['Table']}, continued.", "bold")
            yield (
                '<w:tbl><w:tblPr><w:tblStyle w:val="ThreeLines"/>'
                f'<w:tblW w:w="{sum(widths.values())}" w:type="dxa"/><w:tblLayout w:type="fixed"/>'
                f'<w:tblLook w:val="{"0620" if grid.n_header else "0600"}"/></w:tblPr><w:tblGrid>'
            )
            yield from (f'<w:gridCol w:w="{width}"/>' for width in widths.values())
            yield "</w:tblGrid>"
            for i in range(len(grid.rows)):
                yield from _row(grid, i, widths)
            yield "</w:tbl>"


def _row(grid: Grid, i: int, widths: dict[int, int]) -> Iterator[str]:
    is_header, n_rows = i < grid.n_header, len(grid.rows)
    keep = "<w:keepNext/>" * (i < n_rows - 1 and (n_rows <= SHORT or i <= grid.n_header))
    yield f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * is_header}</w:trPr>"
    for j, width in widths.items():
        runs = "".join(_run(unbroken(span.text), *span.marks) for span in grid.rows[i][j])
        yield f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/></w:tcPr>'
        yield f"{_paragraph('CellHeading' if is_header else 'Cell', runs, keep)}</w:tc>"
    yield "</w:tr>"


def _sideways(blocks: Sequence[Block], layouts: dict[int, Layout]) -> list[bool]:
    """A wide table takes its headings and its note along to its page."""
    sideways = [n in layouts and layouts[n].is_sideways for n in range(len(blocks))]
    styles = [block.style if isinstance(block, Paragraph) else "" for block in blocks]
    for n in range(1, len(blocks)):
        sideways[n] |= styles[n] == "Note" and sideways[n - 1]
    for n in reversed(range(len(blocks) - 1)):
        sideways[n] |= styles[n].startswith("Heading") and sideways[n + 1]
    return sideways


def _numbering(lists: dict[Listing, None]) -> str:
    kinds = uses = ""
    for each in lists:
        form, sign = ("decimal", "%1.") if each.is_ordered else ("bullet", "•")
        kinds += (
            f'<w:abstractNum w:abstractNumId="{each.number}"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
            f'<w:numFmt w:val="{form}"/><w:lvlText w:val="{sign}"/><w:lvlJc w:val="left"/><w:pPr>'
            f'<w:ind w:left="{400 * (each.depth + 1)}" w:hanging="400"/></w:pPr></w:lvl>'
            "</w:abstractNum>"
        )
        uses += f'<w:num w:numId="{each.number}"><w:abstractNumId w:val="{each.number}"/></w:num>'
    return kinds + uses


def _paragraph(style: str, runs: str, properties: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{runs}</w:p>'


def _runs(spans: list[Span]) -> str:
    return "".join(_run(span.text, *span.marks) for span in spans)


def _run(text: str, *marks: str) -> str:
    # Word has no subscript within a superscript.
    shown = {*marks} - {"sub"} if "sup" in marks else marks
    look = "".join(xml for mark, xml in MARKS.items() if mark in shown)
    look = look and f"<w:rPr>{look}</w:rPr>"
    return f"<w:r>{look}{TEXT}{escape(text, quote=False).translate(BREAKS)}</w:t></w:r>"


def _field(code: str, value: int, *marks: str) -> str:
    return f'<w:fldSimple w:instr=" {code} ">{_run(str(value), *marks)}</w:fldSimple>'
