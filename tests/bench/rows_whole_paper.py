"""A long history, a large bibliography, and comparing revisions."""

import asyncio
import difflib
import shutil
import time
from statistics import median

from bench.measure import Row, Terminal, manubot, median_ms, milliseconds
from bench.rows_launch import FIRST_WORDS, INKSTAND, launch
from bench.rows_review import small_edits
from inkstand.core.base.diff import word_diff
from inkstand.core.paper.compare import pairs
from inkstand.core.paper.export.exporter import export
from inkstand.core.workbench import Workbench
from support.corpus import CORPUS, copied


async def add_revisions(folder, count):
    async with Workbench(folder) as bench:
        review = bench.papers.open("paper.md")
        while len(review.history.revisions) < count:
            [(_small, whole)] = small_edits(review.manuscript.document.blocks, 1, seed=len(review.history.revisions))
            review.edit(review.manuscript.revision, whole["block_id"], whole["after"])


def history_rows(scratch):
    folders = [scratch / "long", scratch / "fresh"]
    for folder, count in zip(folders, (1000, 1), strict=True):
        folder.mkdir()
        (folder / "paper.md").write_text(manubot(1))
        asyncio.run(add_revisions(folder, count))
    yield Row(
        "Records of 1,000 revisions of the 300 kB paper",
        "MB",
        sum(f.stat().st_size for f in (folders[0] / ".inkstand").iterdir()) / 1e6,
    )
    runs = [[launch([INKSTAND, "paper.md"], folder, FIRST_WORDS)[0] for folder in folders] for _ in range(15)]
    yield Row("  launch to its text, against a fresh one", "ms", *map(median, zip(*runs, strict=True)), 1.2)


def compare_rows(scratch):
    folder = copied("manubot-deep-review-2018", scratch / "compare")
    review = Workbench(folder).papers.open(".")
    for chapter in (CORPUS / "manubot-deep-review").glob("0[2-6]*.md"):
        shutil.copyfile(chapter, folder / chapter.name)
    yield Row("Following 2018's chapters to today's", "ms", milliseconds(review.manuscript.sync))

    def compare(_run):
        changed = [
            pair for pair in pairs(review.document_named("r1"), review.document_named("r2")) if pair.how == "changed"
        ]
        return [word_diff(old.text, new.text) for _how, old, new in changed]

    words = [" ".join(block.text for block in review.document_named(name).blocks).split() for name in ("r1", "r2")]
    theirs = median_ms(lambda _run: difflib.SequenceMatcher(None, *words).get_opcodes(), range(5))
    yield Row("  comparing them word by word, against difflib", "ms", median_ms(compare, range(5)), theirs, 0.2)
    yield Row(
        "  exporting the difference to Word", "ms", milliseconds(export, review, "docx", scratch / "out.docx", "r1")
    )


def bibliography_rows(scratch):
    (folder := scratch / "bib").mkdir()
    entry = (
        "@article{{key{0},\n author = {{Name{0}, A. and Other, B.}},\n title = {{On thing {0}}},\n year = 2020\n}}\n"
    )
    (folder / "r.bib").write_text("\n".join(entry.format(number) for number in range(10_000)))
    (folder / "paper.md").write_text("---\nbibliography: r.bib\n---\n\nSee [@key9999].\n\n" + manubot(1))
    with Terminal([INKSTAND, "paper.md"], folder) as terminal:
        terminal.wait_for("See")
        terminal.press(",,,")
        waits, loaded = [], None
        while loaded is None:
            start = time.perf_counter()
            terminal.press("?")
            terminal.wait_for("Keys and commands")
            waits.append((time.perf_counter() - start) * 1000)
            terminal.press("?")
            loaded = terminal.wait_for("key9999", seconds=0.2)
    yield Row("A 10,000-entry bibliography: launch to References", "ms", loaded)
    yield Row("  longest wait for the help screen meanwhile", "ms", max(waits))


def rows(scratch):
    yield from history_rows(scratch)
    yield from compare_rows(scratch)
    yield from bibliography_rows(scratch)
