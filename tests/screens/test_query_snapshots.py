import pytest

from inkstand.app.terminal import InkstandApp
from inkstand.core.agent.query_tree import Query
from inkstand.core.base.caller import PERSON
from inkstand.core.kernel.cells import Source
from inkstand.core.workbench import Workbench
from support.kernels import FLAGS, needs_sandbox
from support.model_server import as_json, calls, says, stream
from support.screen import running, until

HANGS = stream({"content": "Reading the notes of"}, finish=None, hang=True)


@needs_sandbox
@pytest.mark.parametrize(("size", "theme"), [((80, 24), "dark"), ((140, 40), "light")], ids=["80x24", "140x40"])
def test_query_tree(snap_compare, root, server, monkeypatch, size, theme):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(Query, "seconds", property(lambda query: query.began and 1.5))
    code = "await rlm_query_batched([f'Any frost at plot {n}?' for n in (1, 2)], return_exceptions=True)"
    server.will(
        calls("run_code", {"code": code}, tokens=210),
        says("Yes: [b]-2.1 °C[/b] on 3 May.", tokens=1480),
        as_json({"error": "busy"}, 400),
        says("One frost, at plot 1.", tokens=320),
        HANGS,
    )
    flags = {"interface.theme": theme, "model.url": server.url, "rlm.max_depth": 2, "rlm.concurrency": 1}
    bench = Workbench(root, session="frost", flags=flags)

    class App(InkstandApp):
        CSS_PATH = InkstandApp.CSS_PATH

        async def on_unmount(self):
            await bench.close()

    async def work(pilot):
        await pilot.press("1")
        await until(pilot, "idle")
        bench.kernel.submit(Source(code="await rlm_query_batched(['Frosts in May?', 'Frosts in June?'])"), PERSON)
        await pilot.press("Q")
        await until(pilot, "Reading the notes of")
        # The server's port differs from run to run.
        bench.queries.tree.write(bench.queries.tree.all()[2], "The server answered 400: busy")
        await until(pilot, "The server answered")
        await pilot.pause()

    assert snap_compare(App(bench), terminal_size=size, run_before=work)


async def test_a_query_can_be_opened_and_stopped_by_key(root, server):
    server.will(HANGS)
    async with Workbench(root, flags=FLAGS | {"model.url": server.url}) as bench, running(bench) as pilot:
        cell = bench.kernel.submit(Source(code="await rlm_query('word ' * 40 + 'ending')"), PERSON)
        await pilot.press("1")
        await until(pilot, "Queries 0/1")
        await pilot.press("Q", "enter")
        await until(pilot, "word ending")
        await pilot.press("x")
        await until(pilot, "Queries 1/1")
        await bench.kernel.finished(cell)
        assert cell.outcome.failure.message == "The query was stopped."


async def test_the_context_command_loads_a_file(root):
    (root / "a.txt").write_text("one\ntwo\n")
    async with Workbench(root, flags=FLAGS) as bench, running(bench) as pilot:
        await pilot.press("1", "i", *"/context a.txt", "enter")
        await until(pilot, "holds a.txt (characters: 8, lines: 2)")
