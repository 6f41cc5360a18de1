import pytest

from inkstand.app.terminal import InkstandApp
from inkstand.core.base.caller import PERSON
from inkstand.core.kernel.cells import CellLog, Source
from inkstand.core.workbench import Workbench
from support.kernels import MODEL, needs_sandbox, saved
from support.screen import until

FIRST = "minima = [2.1, 2.6, 0.4, 0.9]\nmean = round(sum(minima) / 4, 2)\nrows = (m for m in minima)"
CELLS = {
    "empty": (None, "idle"),
    "busy": ("import time\nprint('fitting…')\ntime.sleep(600)", " fitting… "),
    "failed": ("minima.append(1.7)\nraise ValueError('no plot 5')", "Part of the cell ran"),
    "recovered": ("import os\nos._exit(9)", "is lost"),
}


@needs_sandbox
@pytest.mark.parametrize(("size", "theme"), [((80, 24), "dark"), ((140, 40), "light")], ids=["80x24", "140x40"])
@pytest.mark.parametrize("state", CELLS)
def test_repl(snap_compare, root, monkeypatch, state, size, theme):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    finish = CellLog.finish
    # A slow machine would otherwise show how long a cell took.
    monkeypatch.setattr(
        CellLog, "finish", lambda log, cell, outcome: finish(log, cell, outcome.model_copy(update={"seconds": 0}))
    )
    bench = Workbench(root, session="frost", flags={"interface.theme": theme})
    code, shown = CELLS[state]

    class App(InkstandApp):
        CSS_PATH = InkstandApp.CSS_PATH

        async def on_unmount(self):
            await bench.close()

    async def work(pilot):
        await pilot.press("1")
        if code:
            await bench.kernel.run(Source(code=FIRST), PERSON)
            await saved(bench)
            await until(pilot, "State 3")
            bench.kernel.submit(Source(code=code, description="Fit the minima"), MODEL)
        await until(pilot, shown)
        if state != "busy":
            await until(pilot, "idle")
            await bench.kernel.variables()
        await pilot.pause()

    assert snap_compare(App(bench), terminal_size=size, run_before=work)
