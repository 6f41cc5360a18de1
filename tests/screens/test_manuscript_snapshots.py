import asyncio
import time

import pytest

from inkstand.app.demo import PAPER, add_sample_proposals, copy_sample
from inkstand.app.terminal import InkstandApp
from inkstand.core.workbench import Workbench
from support.screen import text_on, until

KEYS = {"reader": "jjjjjjj", "proposal": "]]]]", "changes": "]aC"}
SIDE_KEYS = {"notes": "jjw1..", "compare": "]a]a...", "history": "]a]a....", "references": ",,,", "figures": ",,"}


@pytest.mark.parametrize("theme", ["dark", "light"])
@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("view", KEYS)
def test_manuscript(snap_compare, root, view, size, theme):
    assert picture_matches(snap_compare, root, KEYS[view], size, theme)


@pytest.mark.parametrize(
    ("size", "theme"), [((80, 24), "light"), ((140, 40), "dark")], ids=["80x24-light", "140x40-dark"]
)
@pytest.mark.parametrize("view", SIDE_KEYS)
def test_view(snap_compare, root, view, size, theme, monkeypatch):
    monkeypatch.setattr(time, "localtime", lambda when=0: time.gmtime(0))
    assert picture_matches(snap_compare, root, SIDE_KEYS[view], size, theme)


def picture_matches(snap_compare, root, keys, size, theme):
    copy_sample(root)
    bench = Workbench(root, flags={"interface.theme": theme})
    asyncio.run(add_sample_proposals(bench))

    async def press(pilot):
        await until(pilot, lambda: bench.papers.review().references.loaded)
        await pilot.press(*keys)
        await until(pilot, lambda: "Loading" not in text_on(pilot))

    matches = snap_compare(InkstandApp(bench, root / PAPER), terminal_size=size, run_before=press)
    asyncio.run(bench.close())
    return matches
