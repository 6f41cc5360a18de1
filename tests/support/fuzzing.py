"""Seeded mutation of real and made-up texts, and what must hold for any of them.

INKSTAND_TEST_STEPS sets the length of the runs, and INKSTAND_TEST_SEED where they start.
"""

import os
import random
from functools import cache
from pathlib import Path

from support.corpus import CORPUS

STEPS = int(os.environ.get("INKSTAND_TEST_STEPS", 3000))
SEED = int(os.environ.get("INKSTAND_TEST_SEED", 0))
SAMPLE = Path(__file__).parents[2] / "app" / "sample"
_LONGEST = 900

_ANY = [
    "a",
    "Word ",
    " ",
    "    ",
    "\t",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "\x0c",
    "\u2028",
    "\ufeff",
    "\xa0",
    "图 1",
    "é",
    "𝒙",
]
_ANY += [*"{}[]()$%&#@\\\"'`*_^~<>=|,.:;-+!1", "$$", "\\[", "\\]", "\\\\", "Figure ", "Table 2"]
NUMBERS = ["0", "1", "10", "000", ",", ".", "{,}", "e", "e-", "×10^", "⁻³", "%", "\\%", " million", "万", "<", "≥", "−"]
NUMBERS += ["--", " ", "$", "six", "9" * 25, "^{", "\\pm", "\\times", "p ", "٣", "²", "ſix", "ﬁve"]
MARKDOWN = [
    *_ANY,
    *NUMBERS[:14],
    "```",
    "```{r}",
    "~~~",
    "::: a",
    ":::",
    "- ",
    "1. ",
    "> ",
    "# ",
    "---",
    "--- ---",
    "+--+",
]
MARKDOWN += ["[^a]: ", "[^a]", "[a]: b", "![", "![a][a]", "](", "<!--", "-->", "<b>", "[@a", "@{", "@fig-a", "{#fig-a}"]
MARKDOWN += ["\\begin{x}", "\\end{x}", "\\@ref(", "`r ", "|—|", "title: ", "bibliography: ", "&a ", "http://a", "**"]
MARKDOWN += ["^[", "]{.a}", "\n: ", "\n--- ---\n", "\n+-+-+\n", "|a|b|", "```{r echo=F}\n"]
_ENVIRONMENTS = "figure itemize tabular verbatim align subequations pmatrix thebibliography algorithm document q"
LATEX = [*_ANY, *(f"\\{edge}{{{name}}}" for edge in ("begin", "end") for name in _ENVIRONMENTS.split())]
_COMMANDS = (
    "section caption item cite citep title emph em x verb| ' label{a} ref{a} input{ iffalse fi bibitem href SIrange "
    "includegraphics newcommand{\\x} newcommand{\\x}[1] def\\x newenvironment{q} appendix setcounter{section} "
    "numberwithin{equation} frac left( right) sqrt sum text cmidrule documentclass{a} graphicspath{"
)
LATEX += [*(f"\\{name}" for name in _COMMANDS.split()), "{\\x\\x}", "#1"]
LATEX += ["\\iftrue ", "\\else ", "\\ifx", "\\endinput", "\\begin{comment}", "\\end{comment}"]
BIBTEX = [
    *_ANY,
    "@misc{a,",
    "@string{s = ",
    "@comment{",
    "@preamble{",
    "@a(",
    "title = ",
    "author = {",
    " and ",
    " # s",
]
BIBTEX += ["crossref = a,", "ids = {", "date = 2020,", "},\n", "others", "\\'{", "\\em "]
TOML = [*_ANY, "[[check]]\n", "[check]\n", "check = [{", "}]", '"""', "quote = ", "occurrence = ", "gone = ", "true"]
TOML += ['scale = "percent"\n', "decimal_comma = ", "setup = ", "1.5", "-1", "1979-05-27", "a.b = 1\n"]


@cache
def texts(*suffixes):
    """The demo's files of these kinds, and the corpus's if it is there."""
    files = sorted(file for folder in (SAMPLE, CORPUS) for file in folder.rglob("*") if file.suffix in suffixes)
    return [file.read_text()[:300_000] for file in files]


def mutants(count, originals, pieces):
    """Each with its own generator, so that a failure's seed is enough to repeat it."""
    for seed in range(SEED, SEED + count):
        rng = random.Random(seed)
        text = ""
        if originals and rng.random() < 0.6:
            source = rng.choice(originals)
            start = source.rfind("\n\n", 0, rng.randrange(len(source)) if len(source) > 2 * _LONGEST else 0) + 1
            text = source[start : start + _LONGEST * (1 if start else 2)]
        for _step in range(rng.randint(1, 6 if text else 25)):
            start = (
                rng.randint(0, len(text)) if rng.random() < 0.7 else text.rfind("\n", 0, rng.randint(0, len(text))) + 1
            )
            end = start + rng.choice([0, 0, 0, 1, 5, 60])
            piece = rng.choice(pieces)
            text = text[:start] + rng.choice([piece] * 6 + ["", piece * 3, text[start:end] * 2]) + text[end:]
        yield seed, rng, text


def assert_covers(syntax, source):
    """The blocks join up to the source, and hold all of it that is not blank."""
    part = syntax.parse(source)
    assert part.source == source
    assert not part.lead.removeprefix("\ufeff").strip(" \t\r\n")
    assert all(block.text.strip(" \t") and not block.gap.strip(" \t\r\n") for block in part.blocks)
    return part
