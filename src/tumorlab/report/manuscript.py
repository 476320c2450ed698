"""A page's content in the order of a paper.

It knows one section, the methods. Those before it on the page are results, and those after it an
appendix, so a new section needs nothing here.
"""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace

from tumorlab.report.blocks import Block, Grid, Paragraph, Span, blocks_of, plain, with_minus
from tumorlab.report.paths import without_folder

METHODS = "methods"
SHELL_WORD = re.compile(r"""(?:'[^']*'|"'"|[^\s'"\\])+""")


def manuscript_of(page: str, pictures: Mapping[str, bytes]) -> list[Block]:
    title: list[Block] = []
    parts: dict[str, list[Block]] = {
        name: [] for name in ("Summary", "Methods", "Results", "References", "Appendix")
    }
    part, heading = "Summary", []
    for block in blocks_of(page, pictures):
        if isinstance(block, Paragraph):
            block = _for_paper(block)
            if block.style == "Heading2":
                heading = block.spans
                if block.anchor == METHODS:
                    part = "Methods"
                    continue
                part = {"Summary": "Results", "Methods": "Appendix"}.get(part, part)
            apart = {"Title": title, "Bibliography": parts["References"]}
            apart.get(block.style, parts[part]).append(block)
            continue
        if isinstance(block, Grid) and not block.caption:
            block = replace(block, caption=heading)
        # So that the first table is the first of the results.
        parts["Appendix" if part == "Methods" else part].append(block)
    for name, blocks in parts.items():
        title += [Paragraph([Span(name)], "Heading1"), *blocks] if blocks else []
    return title


def _for_paper(paragraph: Paragraph) -> Paragraph:
    if paragraph.style != "Code":
        return replace(paragraph, spans=list(map(_reworded, paragraph.spans)))
    if (text := plain(paragraph.spans)).startswith("tumorlab "):
        return replace(paragraph, spans=[Span(SHELL_WORD.sub(_without_folder, text))])
    return paragraph


def _reworded(span: Span) -> Span:
    text = span.text.replace(" on this page", " in this report").replace(
        " this page", " this report"
    )
    return span if "code" in span.marks else Span(with_minus(text), span.marks)


def _without_folder(word: re.Match[str]) -> str:
    [text] = shlex.split(word[0])
    return word[0] if (name := without_folder(text)) == text else shlex.quote(name)
