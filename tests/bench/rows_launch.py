"""From starting the command to text on a pty."""

import shutil
import sys
from pathlib import Path
from statistics import median

from bench.measure import Row, Terminal, manubot

INKSTAND = str(Path(sys.executable).with_name("inkstand"))
PEER = [sys.executable, "-m", "bench.peer_apps"]
FIRST_WORDS = "Jinja2"


def launch(command, folder, text, settle=0.0):
    with Terminal(command, folder) as terminal:
        taken = terminal.wait_for(text)
        terminal.drain(settle)
        return taken, terminal.peak_megabytes()


def rows(scratch):
    folder = scratch / "workspace"
    folder.mkdir()
    (folder / "paper.md").write_text(manubot(4))
    runs = [(launch([INKSTAND], folder, "paper.md")[0], launch(PEER, folder, "Ready")[0]) for _ in range(15)]
    yield Row("Launch to usable screen", "ms", *map(median, zip(*runs, strict=True)), 2)

    ours, theirs = [], []
    for run in range(9):
        shutil.rmtree(folder / ".inkstand", ignore_errors=True)
        ours.append(launch([INKSTAND, "paper.md"], folder, FIRST_WORDS, settle=1))
        if run % 3 == 0:
            theirs.append(launch([*PEER, "paper.md"], folder, FIRST_WORDS, settle=1))
    (our_time, our_memory), (their_time, their_memory) = (
        map(median, zip(*side, strict=True)) for side in (ours, theirs)
    )
    yield Row("Launch to text of a 1.2 MB manuscript, first time", "ms", our_time, their_time, 0.1)
    again = median(launch([INKSTAND, "paper.md"], folder, FIRST_WORDS)[0] for _ in range(9))
    yield Row("  again, with its records", "ms", again, their_time, 0.1)
    yield Row("  peak memory, once loaded", "MB", our_memory, their_memory, 0.5)

    (folder / "huge.md").write_text(manubot(40))
    with Terminal([INKSTAND, "huge.md"], folder) as terminal:
        yield Row("  12 MB, first time: text", "ms", terminal.wait_for(FIRST_WORDS))
        yield Row("  12 MB, first time: all of it", "ms", terminal.wait_for(" r1"))
        terminal.drain(3)
        before = terminal.cpu_milliseconds()
        terminal.drain(3)
        yield Row("CPU in an idle second", "ms", (terminal.cpu_milliseconds() - before) / 3)
