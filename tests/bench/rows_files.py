"""Reading, editing, finding and showing files, beside exhash and hash-edit."""

import asyncio
import importlib
import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from itertools import chain
from pathlib import Path
from statistics import median

from bench.measure import Row, Terminal, milliseconds
from inkstand.core.workbench import Workbench
from support.files import anchor, set_line
from support.papers import INKSTAND, MODEL

PEERS = Path(__file__).parents[2] / ".bench" / "files"
LINES, WINDOW, ROUNDS = 100_000, 2000, 21


def peers():
    if not PEERS.is_dir():
        install = ["pip", "install", "--quiet", "--target", PEERS, "exhash>=0.4,<0.5", "hash-edit>=0.1,<0.2"]
        subprocess.run([sys.executable, "-m", *install], check=True)
    sys.path.append(str(PEERS))
    return importlib.import_module("exhash"), importlib.import_module("hash_edit")


def source(count):
    rng = random.Random(0)
    return [
        f"    value_{number} = compute({rng.randrange(10**6)}, scale={rng.random():.3f})\n" for number in range(count)
    ]


async def timed(bench, tool, **arguments):
    start = time.perf_counter()
    result = await bench.pipeline.call(tool, arguments, MODEL)
    assert not result.error_code, result.text
    return (time.perf_counter() - start) * 1000


async def beside_the_peers(folder):
    """Ours goes through the whole pipeline and is fsynced; the peers are called as libraries."""
    exhash, hash_edit = peers()
    harness, lines, times = hash_edit.HashEditHarness(folder), source(LINES), defaultdict(list)
    copies = [[f"{side}{run}.py" for side in ("ours", "exhash", "hash_edit")] for run in range(ROUNDS)]
    for name in chain(*copies):
        (folder / name).write_text("".join(lines))
    os.sync()
    async with Workbench(folder) as bench:
        for run, (ours, first, second) in enumerate(copies):
            line = 4000 * run + 1000
            for kind, start in (("first", line), ("later", line + WINDOW)):
                times[kind].append(await timed(bench, "hashline_read", file_path=ours, offset=start, limit=WINDOW))
                times["exhash read"].append(
                    milliseconds(exhash.lnhashview_file, folder / first, start, start + WINDOW - 1)
                )
            read = harness.read(second, start_line=line, end_line=line)
            edits = [set_line(anchor(line, lines[line - 1]), "    x = 1")]
            times["edit"].append(await timed(bench, "hashline_edit", file_path=ours, edits=edits))
            command = (exhash.lnhash(line, lines[line - 1].rstrip("\n")), "c", "    x = 1")
            times["exhash edit"].append(milliseconds(exhash.file_exhash, folder / first, command))
            edit = {
                "op": "replace",
                "line": line,
                "hash": read["lines"][0].split("|")[0].split(":")[1],
                "lines": ["    x = 1"],
            }
            times["hash-edit"].append(
                milliseconds(lambda *call, v=read["version"]: harness.edit(*call, expected_version=v), second, [edit])
            )
            assert len({(folder / name).read_bytes() for name in (ours, first, second)}) == 1
            (folder / ours).write_bytes(b"# moved\n" + (folder / ours).read_bytes())
            edits = [set_line(anchor(line + 9, lines[line + 8]), "    y = 2")]
            times["followed"].append(await timed(bench, "hashline_edit", file_path=ours, edits=edits))
    return {kind: median(each) for kind, each in times.items()}


MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def command(folder, tool, **arguments):
    """Milliseconds and peak megabytes of `inkstand call`. A small parent starts it, since a child inherits its peak."""
    start = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, "-c", MEASURED, *INKSTAND, "call", tool, json.dumps(arguments)], cwd=folder
    )
    return (time.perf_counter() - start) * 1000, float(output)


def a_gigabyte(folder):
    lines = source(LINES)
    block = "".join(lines).encode()
    with (folder / "huge.py").open("wb") as file:
        file.writelines([block] * (10**9 // len(block) + 1))
    with Terminal([*INKSTAND, "huge.py"], folder) as terminal:
        yield Row("Launch to text of a 1 GB file", "ms", terminal.wait_for("value_1"))
        yield Row("  until all of it is indexed", "ms", terminal.wait_for(" lines"))
        yield Row("  peak memory of the workbench", "MB", terminal.peak_megabytes())
        terminal.drain(1)
        before = terminal.cpu_milliseconds()
        terminal.drain(2)
        yield Row("  CPU in an idle second", "ms", (terminal.cpu_milliseconds() - before) / 2)
    edits = [set_line(anchor(100 * LINES + 1, lines[0]), "x = 1")]
    taken, memory = command(folder, "hashline_edit", file_path="huge.py", edits=edits)
    yield Row("  inkstand call hashline_edit, whole command", "ms", taken)
    yield Row("  its peak memory, against the limit", "MB", memory, 200, 1)
    yield Row("  peak memory of its undo", "MB", command(folder, "file_undo", file_path="huge.py")[1], 200, 1)
    (folder / "huge.py").unlink()


async def searching(folder):
    """How long a search of every file takes, and the longest that the event loop waits meanwhile."""
    async with Workbench(folder) as bench:
        await timed(bench, "list_files")
        search, waits = asyncio.create_task(timed(bench, "hashline_grep", pattern=r"needle_\w+")), []
        while not search.done():
            start = time.perf_counter()
            await asyncio.sleep(0.001)
            waits.append((time.perf_counter() - start) * 1000)
        return search.result(), max(waits)


def many_files(folder):
    text = "".join(source(20))
    (folder / ".gitignore").write_text("".join(f"*.ext{number}\nbuild{number}/\n" for number in range(25)))
    for number in range(100_000):
        if number % 100 == 0:
            (inner := folder / f"site{number // 5000}" / f"run{number // 100}").mkdir(parents=True)
        (inner / f"sample_{number}.py").write_text(text)
    (inner / "quarry.py").write_text("needle_here = 1\n")
    taken, wait = asyncio.run(searching(folder))
    yield Row("hashline_grep through 100,000 files", "ms", taken)
    yield Row("  longest wait of the event loop", "ms", wait)
    with Terminal([*INKSTAND, ".gitignore"], folder) as terminal:
        terminal.wait_for("site0")
        for work, keys, text in (
            ("  the finder's first names", "f", "sample_"),
            ("  its deepest file, typed at once", "qry", "quarry.py"),
            ("  a new query, once all are listed", "\x15sple4242", "sample_4242.py"),
        ):
            terminal.started = time.perf_counter()
            terminal.press(keys)
            yield Row(work, "ms", terminal.wait_for(text))


def rows(scratch):
    folders = [scratch / name for name in ("peers", "huge", "many")]
    for folder in folders:
        folder.mkdir()
    times = asyncio.run(beside_the_peers(folders[0]))
    yield Row("One-line edit of 100,000 lines, fsynced; exhash", "ms", times["edit"], times["exhash edit"], 1 / 3)
    yield Row("  hash-edit", "ms", times["edit"], times["hash-edit"], 1 / 3)
    yield Row("  followed through an outside change", "ms", times["followed"])
    yield Row("A 2,000-line window, first read; exhash", "ms", times["first"], times["exhash read"], 1.5)
    yield Row("  a later read, of other lines", "ms", times["later"], times["exhash read"], 1)
    yield from a_gigabyte(folders[1])
    yield from many_files(folders[2])
