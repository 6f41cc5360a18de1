"""Run by .ci/run against the installed wheel: accepts the demo's first proposal on the real screen."""

import asyncio
import sys
from pathlib import Path

from inkstand.app.terminal import InkstandApp
from inkstand.core.workbench import Workbench


async def main(root):
    async with Workbench(root) as bench, InkstandApp(bench, root / "paper.md").run_test() as pilot:
        await pilot.press("]", "a")
    assert "To test this belief" in (root / "paper.md").read_text()
    print("The installed wheel accepted a proposal.")


asyncio.run(main(Path(sys.argv[1]).resolve()))
