"""Batches and passes against a server that takes a fixed time, beside the ideal; and the cost of a large context."""

import asyncio
import multiprocessing
import time
from contextlib import contextmanager
from pathlib import Path

from bench.measure import Row
from inkstand.core.workbench import Workbench
from support.kernels import FLAGS, run, saved, value
from support.model_server import ModelServer, rewrites

DELAY, ROUNDS = 1, 5
PARAGRAPH = "The seedlings of this plot was counted by us after each frost."


def _serve(link):
    def answer(request):
        time.sleep(DELAY)
        return rewrites(PARAGRAPH.replace("was", "were"))

    server = ModelServer()
    server.will(*[answer] * 10_000)
    link.send(server.url)
    link.recv()


@contextmanager
def slow_server():
    """In a process of its own, so that its threads do not slow ours."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    try:
        yield ours.recv()
    finally:
        process.kill()
        process.join()


async def _seconds(work):
    start = time.perf_counter()
    outcome = await work
    return time.perf_counter() - start, outcome


async def _against_ideal(root, url, concurrency):
    count = concurrency * ROUNDS
    name = f"paper{concurrency}.md"
    (root / name).write_text("\n\n".join([PARAGRAPH] * count) + "\n")
    flags = FLAGS | {"model.url": url, "rlm.concurrency": concurrency, "rlm.max_queries": count}
    async with Workbench(root, flags=flags) as bench:
        await value(bench, "await rlm_query('Connect.')")
        batch, replies = await _seconds(value(bench, f"len(await rlm_query_batched(['Any frost?'] * {count}))"))
        whole, state = await _seconds(bench.passes.run(bench.papers.open(name), "copy-edit"))
    assert int(replies) == state.counts["proposed"] == count, state
    return [
        Row(f"{work}, {count} requests at concurrency {concurrency} / ideal", "s", seconds, DELAY * ROUNDS, 1.1)
        for work, seconds in (("batch", batch), ("pass", whole))
    ]


def _peak_megabytes():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


async def _large_context(root):
    with (root / "long.txt").open("w") as file:
        file.writelines(f"{line:063}\n" for line in range(1 << 20))
    async with Workbench(root, flags=FLAGS) as bench:
        await value(bench, "1")
        await saved(bench)
        Path("/proc/self/clear_refs").write_text("5")
        before = _peak_megabytes()
        seconds, result = await _seconds(run(bench, "len(context)", context_path="long.txt"))
        assert result["value"] == str(64 << 20)
        await saved(bench)
        return [
            Row("load a 64 MiB context", "ms", seconds * 1000),
            Row("growth of the host's peak memory, with its checkpoint", "MB", _peak_megabytes() - before),
        ]


def rows(scratch):
    (root := scratch / "workspace").mkdir()
    with slow_server() as url:
        yield from asyncio.run(_large_context(root))
        for concurrency in (4, 64):
            yield from asyncio.run(_against_ideal(root, url, concurrency))
