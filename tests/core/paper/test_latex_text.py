"""The reader and the DOCX give the numbers, signs and words of the author's PDF."""

import subprocess

import pytest

from inkstand.core.paper import latex
from inkstand.core.paper.document import Document
from inkstand.core.paper.export.exporter import export
from inkstand.core.paper.printed import printed_in
from inkstand.core.paper.readable import readable
from inkstand.core.paper.shield import shield
from inkstand.themes.inks import Inks
from inkstand.themes.palettes import DARK
from inkstand.widgets.typeset import typeset_all
from support.corpus import needs
from support.fuzzing import assert_covers
from support.papers import open_paper, propose, swap

RULES = str.maketrans("", "", "─━│")
LINES = {
    r"5.1$\pm$0.2 and $<$0.05 and 2$\times$10$^{3}$ cells": "5.1±0.2 and <0.05 and 2×10³ cells",
    r"{$\sim$}5, \(y\)2, \ensuremath{\pm}3, $a$$b$ and $c\ $ d": "∼5, y2, ±3, ab and c d",
    r"\begin{tabular}{ll} $|x|$ & $<$3 \\ \$5 & 6\$ \end{tabular}": "|x| <3 $5 6$",
}


def in_the_reader(source):
    document = Document({"a.tex": assert_covers(latex, source)})
    prose = (readable(document, block.kind, block.text, None) for block in document.blocks if block.kind != "latex")
    lines = typeset_all("\n\n".join(prose), 200, Inks(DARK, colourless=False))
    return " ".join(" ".join("".join(part.text for part in line) for line in lines).translate(RULES).split())


def in_word(review, root):
    remarks = export(review, "docx", root / "out.docx")
    return subprocess.check_output(["pandoc", "--wrap=none", "-t", "plain", root / "out.docx"], text=True), remarks[1:]


@pytest.mark.parametrize("source", LINES)
def test_the_reader(source):
    assert in_the_reader(source) == LINES[source]


@needs("pandoc")
def test_the_docx(bench, root):
    text, remarks = in_word(open_paper(bench, "\n\n".join(LINES), "a.tex"), root)
    alike = str.maketrans("", "", "−-()")  # Pandoc draws rules, and brackets what Unicode cannot raise.
    assert "".join(text.translate(alike).split()) == "".join("".join(LINES.values()).translate(alike).split())
    assert remarks == []


def test_words_between_two_formulas_are_words(bench):
    review = open_paper(bench, source := r"It was 5$\pm$2, which may exceed $-$3 in 7 of $n$ plots.", "a.tex")
    assert list(propose(review, swap("b1", "which", "and")).evidence) == []
    assert list(propose(review, swap("b1", "may", "must")).evidence) == ["claim-language"]
    assert list(propose(review, swap("b1", "$-$3", "3")).evidence) == ["numbers"]
    assert list(shield(source, latex=True).parts.values()) == [r"$\pm$", "$-$", "$n$"]
    assert printed_in(r"5$\pm$2 and 0.7 of~$n$", True)[2].corrected(2e-9) == "2e-9"
