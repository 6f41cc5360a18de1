import asyncio

import pytest

from inkstand.app.demo import PAPER, add_sample_proposals, copy_sample
from inkstand.app.terminal import InkstandApp
from inkstand.core.workbench import Workbench

KEYS = {"reader": "jjjjjjj", "proposal": "]]]", "changes": "]aC"}


@pytest.mark.parametrize("theme", ["dark", "light"])
@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("view", KEYS)
def test_manuscript(snap_compare, root, view, size, theme):
    copy_sample(root)
    bench = Workbench(root, flags={"interface.theme": theme})
    asyncio.run(add_sample_proposals(bench))

    async def press(pilot):
        await pilot.pause()
        await pilot.press(*KEYS[view])

    assert snap_compare(InkstandApp(bench, root / PAPER), terminal_size=size, run_before=press)
    asyncio.run(bench.close())
