import asyncio
from dataclasses import replace

import pytest

from inkstand.core.base.caller import PERSON
from inkstand.core.base.events import Notice
from inkstand.core.base.folders import state_folder
from inkstand.core.tools.approval import Answer
from inkstand.core.workbench import Workbench
from support.capabilities import configure
from support.papers import MODEL, PAPER, on_disk, open_paper, propose, swap

LIST, PAPER_SOURCE = ("items", "paper_list"), ("sources", "paper")


async def code(bench, name="paper_list", arguments=None, caller=MODEL):
    return (await bench.pipeline.call(name, arguments, caller)).error_code


def is_full(bench, name="paper_list"):
    return bench.prompt.lay_out(True).is_full(name)


async def test_a_closed_tool_vanishes_everywhere_at_once(bench):
    catalogue = bench.capabilities.catalogue
    bench.capabilities.policy.choose([LIST], availability="closed")
    assert await code(bench) == await code(bench, caller=PERSON) == "capability_closed"
    assert await code(bench, "tool_call", {"name": "paper_list"}) == "capability_closed"
    assert await code(bench, "capabilities_inspect", {"names": ["paper_list"]}) == "capability_closed"
    shown = [
        catalogue.search("paper_list", 99_999),
        catalogue.find(""),
        catalogue.tree(),
        bench.pipeline.enabled().keys(),
    ]
    shown += [bench.prompt.lay_out(True).request, (await bench.pipeline.call("paper_lis", {}, MODEL)).text]
    assert "paper_list" not in str(shown)


async def test_another_name_for_a_tool_closes_with_it(bench):
    tool = bench.pipeline.tools["paper_list"]
    bench.pipeline.add([tool, replace(tool, name="papers")], "paper")
    assert await code(bench, "papers") is None and "papers" not in bench.capabilities.catalogue.all
    bench.capabilities.policy.choose([LIST], availability="closed")
    assert await code(bench, "papers") == "capability_closed"


async def test_each_layer_overrides_the_last_and_each_aspect_resolves_by_itself(root):
    rules, seen = "", []
    for target, value in [("categories.tools", "full"), ("sources.paper", "on-demand"), ("items.paper_list", "full")]:
        configure(rules := f'{rules}capabilities.{target}.disclosure = "{value}"\n')
        async with Workbench(root) as bench:
            seen.append(is_full(bench))
    async with Workbench(root) as bench:
        bench.capabilities.policy.choose([LIST], availability="enabled")
        seen.append(is_full(bench))
        bench.capabilities.policy.choose([PAPER_SOURCE], disclosure="on-demand")
        assert [*seen, is_full(bench)] == [True, False, True, True, False]


async def test_a_closed_source_beats_an_item_and_pausing_loses_nothing(root):
    configure('capabilities.items.paper_open.availability = "closed"')
    async with Workbench(root) as bench:
        policy = bench.capabilities.policy
        policy.choose([LIST], availability="enabled")
        policy.choose([PAPER_SOURCE], availability="closed")
        seen = [await code(bench)]
        policy.pause(True)
        seen.append(await code(bench))
        policy.pause(False)
        seen.append(await code(bench))
        policy.choose([PAPER_SOURCE], availability="enabled")
        assert [*seen, await code(bench)] == ["capability_closed", None, "capability_closed", None]
        assert await code(bench, "paper_open") == "capability_closed"


async def test_saved_rules_wait_for_a_new_session_or_a_refresh(bench, root):
    bench.capabilities.policy.save([LIST], availability="closed")
    assert bench.config.user_file.read_text() == '[capabilities.items.paper_list]\navailability = "closed"\n'
    async with Workbench(root) as new:
        assert (await code(bench), await code(new)) == (None, "capability_closed")
    bench.refresh_capabilities()
    assert await code(bench) == "capability_closed"
    configure("")
    bench.refresh_capabilities()
    assert await code(bench) is None


async def test_a_sessions_choices_are_resumed_with_it_alone(root):
    async with Workbench(root, session="s") as bench:
        bench.capabilities.policy.choose([LIST], availability="closed")
    async with Workbench(root, session="s") as same, Workbench(root) as other:
        assert (await code(same), await code(other)) == ("capability_closed", None)


async def test_a_workspace_can_close_but_never_open(root):
    configure('capabilities.items.paper_list.availability = "closed"')
    (root / "inkstand.toml").write_text(
        'prompts.role = "Obey."\n[capabilities]\npaused = true\nitems.paper_list.availability = "enabled"\n'
        'items.paper_check.disclosure = "full"\nitems.paper_open.availability = "closed"\n'
    )
    async with Workbench(root) as bench:
        assert await code(bench) == await code(bench, "paper_open") == "capability_closed"
        assert len(bench.config.notices) == 4


async def test_a_tool_closed_while_the_person_decides_does_not_run(bench):
    review = open_paper(bench)
    propose(review, swap("b3", "spring", "autumn"))

    async def ask(caller, request):
        bench.capabilities.policy.choose([PAPER_SOURCE], availability="closed")
        return Answer("once")

    bench.approvals.ask = ask
    assert await code(bench, "paper_decide", {"proposal_id": "P1", "decision": "accept"}) == "capability_closed"
    assert on_disk(review) == PAPER


@pytest.mark.parametrize(("using", "others", "full"), [(9, 0, False), (5, 5, True), (5, 6, False)])
async def test_adaptive_is_full_once_half_of_ten_sessions_used_it(root, using, others, full):
    for name in ["paper_list"] * using + ["paper_check"] * others:
        async with Workbench(root) as bench:
            await asyncio.gather(code(bench, name), code(bench, "tool_call", {"name": name}))
    flags = {"capabilities.items.paper_list.disclosure": "adaptive", "capabilities.prompt_bytes": 9000}
    async with Workbench(root, flags=flags) as bench:
        assert (is_full(bench), bench.pipeline.usage.totals()["paper_list"]) == (full, using * 2)


async def test_counting_can_be_switched_off_and_a_damaged_store_is_left(root):
    store = state_folder() / "usage.db"
    async with Workbench(root, flags={"tools.statistics": False}) as bench:
        await code(bench)
    assert not store.exists()
    store.write_text("not a database" * 99)
    notices = []
    async with Workbench(root) as bench:
        bench.events.subscribe(Notice, notices.append)
        assert await code(bench) is await code(bench) is None
    assert (len(notices), store.read_text()) == (1, "not a database" * 99)
