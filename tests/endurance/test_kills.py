"""Three processes work on one workspace, and two of them are killed again and again. `pytest -s` prints the counts."""

import asyncio
import json
import os
import random
import select
import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from statistics import median

import pytest

from endurance import SEED, steps
from endurance import shared_workspace as shared
from endurance.actor import ACTIONS
from inkstand.core.workbench import Workbench
from support import mcp_peer
from support.kernels import FLAGS, processes_with
from support.model_server import calls, says

CALLS = steps(150)
KILLS = CALLS // 50
_GROWTH = 2_000_000 if CALLS >= 10_000 else 10_000_000
"""Bytes of resident memory that the second half may add. In a short run, caches are still filling."""
_A_REFERENCE = 6000
"""The run adds to the open bibliography, which is held in memory and read again at each change."""


def obey(request):
    """The scripted model makes the call that the person's message spells out."""
    last = request["messages"][-1]
    orders = [line for line in last["content"].splitlines() if line.startswith('["') and last["role"] == "user"]
    return calls(*json.loads(orders[-1])) if orders else says("Done.")


class Ledger:
    """What one actor's facts may be: as last acknowledged, or as in the one change that was under way."""

    def __init__(self):
        self.sure, self.trying = {}, {}

    def settle(self, found):
        for key in {*found, *self.sure}:
            possible = (self.sure.get(key), self.trying.get(key, self.sure.get(key)))
            assert found.get(key) in possible, f"{key} is {found.get(key)}, not one of {possible}"
        for token in (key.split()[0] for key in found if key.endswith(" status")):
            assert (found[f"{token} status"] == "accepted") == (f"{token} in paper.md" in found), token
        self.sure, self.trying = found, {}


class Run:
    def __init__(self, root, url, temp):
        self.root, self.url, self.temp = root, url, temp
        self.rng = random.Random(SEED)
        self.counts = Counter()
        self.ledgers = {letter: Ledger() for letter in "abc"}
        self.samples = []
        self.killed = asyncio.Event()

    @property
    def is_over(self):
        return self.counts["call"] >= CALLS and self.counts["kill"] >= KILLS

    async def start(self, life, *, mounts, confined):
        mark = {"MARK": str(self.temp)}
        peer = {"command": [sys.executable, "-S", mcp_peer.__file__, "0", "stubborn"], "env": mark, "trusted": True}
        flags = FLAGS | {"model.url": self.url, "model.context": 32_768, "kernel.env": mark}
        flags |= ({"mcp_servers.peer": peer} if mounts else {}) | ({} if confined else {"kernel.sandbox": "off"})
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "endurance.actor", life, str(SEED), json.dumps(flags)),
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(self.temp)},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=1 << 26,
        )

    async def follow(self, process, letter, actions, on_try=lambda: None):
        """Give it its actions and note what it says, until it ends. Returns its status."""
        ledger, action = self.ledgers[letter], ""
        try:
            while (line := await asyncio.wait_for(process.stdout.readline(), 300)).endswith(b"\n"):
                kind, value = json.loads(line)
                self.counts[kind] += 1
                if kind == "ready":
                    await self.keep_pace(letter)
                    process.stdin.write(f"{(action := next(actions, ''))}\n".encode())
                elif kind == "found":
                    ledger.settle(value)
                elif kind == "try":
                    ledger.trying = value
                    on_try()
                elif kind in ("done", "refused"):
                    ledger.sure |= ledger.trying if kind == "done" else {}
                    ledger.trying = {}
                    self.counts[action] += kind == "done"
                elif kind == "measured":
                    self.samples.append((self.counts["survivor"], *value))
                self.counts["survivor"] += (kind, letter) == ("call", "a")
        except BaseException:
            kill(process)
            raise
        finally:
            await process.wait()
        return process.returncode

    async def keep_pace(self, letter):
        """Or the survivor would make all the calls while the others are starting."""
        while letter == "a" and self.counts["kill"] < KILLS and self.counts["call"] > (self.counts["kill"] + 2) * 50:
            self.killed.clear()
            await self.killed.wait()

    async def survive(self):
        def actions():
            while not self.is_over or len(self.samples) < 3:
                yield from self.rng.sample(ACTIONS, len(ACTIONS))
                yield "measure"

        assert await self.follow(await self.start("a0", mounts=True, confined=True), "a", actions()) == 0

    async def die_often(self, letter):
        loop = asyncio.get_running_loop()
        for number in count():
            if self.counts["doomed"] >= KILLS:
                return
            self.counts["doomed"] += 1
            process = await self.start(f"{letter}{number}", mounts=number % 4 == 1, confined=self.rng.random() < 0.5)
            tries = iter(range(self.rng.randint(1, 30), -1000, -1))

            def on_try(process=process, tries=tries):
                if next(tries, None) == 0:
                    loop.call_later(self.rng.expovariate(100), kill, process)

            if self.rng.random() < 0.1:  # While it starts, and repairs what the last one left.
                loop.call_later(self.rng.uniform(0.3, 2), kill, process)
            actions = iter(["leave_children", "mounted_tool", *self.rng.choices(ACTIONS, k=1000)])
            assert await self.follow(process, letter, actions, on_try) == -9
            self.counts["kill"] += 1
            self.killed.set()
            assert not shared.torn(self.root, repaired=False)


@cache
def kill(process):
    """Once only: a second `kill` can reap the process before asyncio does, which loses its status."""
    with suppress(ProcessLookupError):
        process.kill()


def outlasting(mark):
    """The command lines of the marked processes that do not end by themselves."""
    left = []
    for pid in processes_with(mark):
        with suppress(OSError), os.fdopen(os.pidfd_open(int(pid)), "rb") as ended:
            if not select.select([ended], [], [], 0 if left else 20)[0]:
                left.append((pid, Path(f"/proc/{pid}/cmdline").read_text()))
    return left


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
async def test_kills_lose_nothing_that_was_acknowledged_and_leave_nothing_behind(root, server, tmp_path, isolated):
    def model(request):
        server.will(model)
        server.requests.clear()
        server.headers.clear()
        return obey(request)

    server.will(*[model] * 100)
    server.handle_error = lambda *request: None  # A kill cuts requests short.
    shared.create(root)
    (temp := tmp_path / "temp").mkdir()
    run = Run(root, server.url, temp)
    async with asyncio.TaskGroup() as group:
        for life in (run.survive(), run.die_often("b"), run.die_often("c")):
            group.create_task(life)
    samples = run.samples[:: -(len(run.samples) // 10 or 1)][::-1]
    print(f"\n{dict(run.counts)}\ncalls, resident, descriptors, threads: {samples}")

    assert not outlasting(str(temp))
    await Workbench(root, saved=False).close()
    assert not shared.torn(root, repaired=True)
    assert not [*root.rglob(".inkstand-*"), *isolated.rglob(".inkstand-*"), *temp.iterdir()]
    for letter, ledger in run.ledgers.items():
        async with Workbench(root, session=letter) as bench:
            ledger.settle({key: value for key, value in shared.facts(bench).items() if key[0] == letter})
            bench.papers.records.check()
            assert not bench.papers.records.interrupted()
            await bench.files.undo_steps()
    assert all(run.counts[action] for action in ACTIONS)

    _made, resident, descriptors, threads = zip(*run.samples[len(run.samples) // 2 :], strict=True)
    growth = median(resident[-9:]) - median(resident[:9]) if len(resident) > 18 else resident[-1] - resident[0]
    assert growth < _GROWTH + _A_REFERENCE * (root / "refs.bib").read_text().count("@") / 2
    assert min(descriptors[-3:]) <= descriptors[0] + 2 and min(threads[-3:]) <= threads[0] + 8
