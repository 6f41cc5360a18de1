"""Inputs of ten times the usual size, each with the work that people and models do on it."""

import asyncio
import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import cycle, islice

from bench.measure import manubot
from bench.rows_files import LINES, source
from bench.rows_review import small_edits
from inkstand.core.base.caller import PERSON
from inkstand.core.workbench import Workbench
from support.bindings import SOURCE, text_tools
from support.capabilities import configure, peer
from support.corpus import copied

SESSION = "long"


@dataclass
class Input:
    name: str
    size: int
    build: Callable
    """Takes the workspace and a size."""
    tools: dict = field(default_factory=dict)
    """Arguments by tool. Each is called from the command line, over MCP and from a cell."""
    commands: list = field(default_factory=list)
    opens: tuple = ()
    screen: list = field(default_factory=list)
    """Steps from the launch on: a label, the keys, and the pattern that ends the wait."""


def in_workbench(build):
    async def inside(folder, size):
        async with Workbench(folder, session=SESSION) as bench:
            await build(bench, size)

    return lambda folder, size: asyncio.run(inside(folder, size))


def bibliography(folder, size):
    """The IRIDIA library's articles under new keys, with its abbreviations."""
    copied("bib-iridia", folder)
    articles = re.split(r"(?m)^(?=@Article\{)", (folder / "articles.bib").read_text())[1:]
    entries = (re.sub(r"\{[^,]*", f"{{key{at}", each, count=1) for at, each in enumerate(islice(cycle(articles), size)))
    (folder / "all.bib").write_text("".join(entries) + "@misc{zzlast, title = {Rimefrost}, year = 2020}\n")
    names = "[abbrev.bib, authors.bib, journals.bib, all.bib]"
    (folder / "paper.md").write_text(f"---\nbibliography: {names}\n---\n\nSee [@zzlast; @key7].\n\n{manubot(1)}")


@in_workbench
async def names(bench, size):
    code = "\n".join(f"name{at} = [{at}, 'text', {{'key': {at / 7}}}]" for at in range(size))
    assert (await bench.pipeline.call("run_code", {"code": code}, PERSON)).data["ok"]


@in_workbench
async def revisions(bench, size):
    (bench.workspace.root / "paper.md").write_text(manubot(1))
    review = bench.papers.open("paper.md")
    while review.history.head.number < size:
        [(_small, whole)] = small_edits(review.manuscript.document.blocks, 1, seed=review.history.head.number)
        review.edit(review.manuscript.revision, whole["block_id"], whole["after"])


def huge_file(folder, size):
    block = "".join(source(LINES)).encode()
    with (folder / "huge.py").open("wb") as file:
        file.writelines([block] * (size * 10**6 // len(block) + 1))
        file.write(b"needle_here = 1\n")


def many_files(folder, size):
    text = "".join(source(20))
    (folder / ".gitignore").write_text("".join(f"*.ext{number}\nbuild{number}/\n" for number in range(25)))
    for number in range(size):
        if number % 100 == 0:
            (inner := folder / f"site{number // 5000}" / f"run{number // 100}").mkdir(parents=True)
        (inner / f"sample_{number}.{('py', 'csv', 'txt', 'json')[number % 4]}").write_text(text)
    (inner / "quarry.py").write_text("needle_here = 1\n")
    (folder / "paper.md").write_text("# A paper\n")


@in_workbench
async def conversation(bench, size):
    rng, paragraphs = random.Random(0), manubot(1).split("\n\n")
    for turn in range(size // 4):
        asked, answer = rng.choice(paragraphs)[:200], "\n\n".join(rng.sample(paragraphs, 3))
        function = {"name": "list_files", "arguments": json.dumps({"glob": f"*{turn}"})}
        result = {"tool_call_id": "c", "failed": False, "content": rng.choice(paragraphs), **function}
        for message in (
            {"role": "user", "content": asked, "shown": asked if turn else "Firstword"},
            {"role": "assistant", "content": "", "tool_calls": [{"id": "c", "type": "function", "function": function}]},
            {"role": "tool", **result},
            {"role": "assistant", "content": answer + "\n\nLastword" * (turn == size // 4 - 1)},
        ):
            bench.conversation.add(message)


@in_workbench
async def bindings(bench, size):
    for number in range(size):
        more = "".join(
            f'\n\ndef step{at}(x: float) -> float:\n    """Step {number}."""\n    return x\n' for at in range(9)
        )
        bench.bindings.store.save(text_tools(name=f"helpers{number}", source=SOURCE + more))


PAPER = {"path": "paper.md"}
INPUTS = [
    Input(
        "bibliography entries",
        10_000,
        bibliography,
        {"paper_bib_list": PAPER | {"query": "rimefrost"}},
        [("paper", "verify", "paper.md")],
        ("paper.md",),
        [("launch", "", "See"), ("References", ",,,", "Rimefrost")],
    ),
    Input(
        "names",
        5000,
        names,
        {"run_code": {"code": "name7"}},
        screen=[("launch", "", "REPL"), ("the state table", "1", "name1")],
    ),
    Input(
        "capabilities",
        2000,
        lambda _folder, size: configure(peer(tools=size)),
        {"capabilities_search": {"query": "merge the sensor records"}},
        screen=[("launch", "", "REPL"), ("their table", "2", "[0-9,]{3} of")],
    ),
    Input(
        "revisions",
        1000,
        revisions,
        {"paper_read": PAPER | {"revision": "r2"}},
        [("paper", "export", "paper.md", "--from", "r1", "--to", "docx", "-o", "out.docx")],
        ("paper.md",),
        [("launch", "", "Jinja2"), ("History", ",,,,", "r99")],
    ),
    Input(
        "MB in one file",
        1000,
        huge_file,
        {
            "hashline_read": {"file_path": "huge.py", "offset": 1_500_000},
            "hashline_grep": {"pattern": r"needle_\w+"},
            "hashline_edit": {
                "file_path": "huge.py",
                "edits": [{"op": "insert_after", "anchor": "0", "new_text": "#"}],
            },
            "file_undo": {"file_path": "huge.py"},
        },
        opens=("huge.py",),
        screen=[("launch", "", "value_1"), ("its length", "", " lines"), ("its end", "G", "needle_here")],
    ),
    Input(
        "files",
        100_000,
        many_files,
        {"list_files": {"glob": "**/quarry.*"}, "hashline_grep": {"pattern": r"needle_\w+"}, "paper_list": {}},
        screen=[("launch", "", "paper.md"), ("finding the deepest", "5fqry", "quarry.py")],
    ),
    Input(
        "messages",
        2000,
        conversation,
        {"list_files": {}},
        [("ask", "Go on."), ("sessions",)],
        screen=[("launch", "", "Lastword"), ("the next answer", "iGo on.\r", "Scripted")],
    ),
    Input(
        "bindings",
        300,
        bindings,
        {"capabilities_search": {"query": "collapse whitespace"}, "run_code": {"code": "helpers7.clean(' a')"}},
        [("bindings",)],
        screen=[("launch", "", "REPL"), ("their tab", "3", "helpers1")],
    ),
]
