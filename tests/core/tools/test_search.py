import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkstand.core.tools.capability import CapabilitiesChanged, Capability
from inkstand.core.tools.search import page_of, page_text
from inkstand.core.workbench import Workbench
from support.capabilities import configure, mounted, peer
from support.papers import MODEL

LINES = Path(__file__).with_name("queries.tsv").read_text(encoding="utf-8").splitlines()
QUERIES = [line.split("\t") for line in LINES if not line.startswith("#")]


class Listed:
    def __init__(self, *capabilities):
        self.listed = list(capabilities)

    def capabilities(self):
        return self.listed


def binding(name, description="", contract=""):
    return Capability(name, "bindings", "bindings", description, contract)


@given(
    st.lists(st.tuples(st.text(min_size=1, max_size=8), st.integers(0, 150)), max_size=25),
    st.integers(256, 3000),
    st.integers(1, 12),
)
def test_pages_fit_their_budget_and_hold_every_contract_whole(texts, budget, limit):
    ranked = [binding(f"b{at}", contract=text * times) for at, (text, times) in enumerate(texts)]
    contracts, seen, cursor = {each.name: each.contract for each in ranked}, [], None
    while True:
        page = page_of(ranked, budget, limit, cursor)
        assert page["used_bytes"] == len(json.dumps(page, ensure_ascii=False).encode()) <= budget
        assert len(page_text(page).encode()) <= budget and page["total"] == len(ranked)
        assert all(match["contract"] == contracts[match["name"]] for match in page["matches"])
        assert all(len(json.dumps(contracts[name])) > budget - 200 for name in page["oversized"])
        names = [match["name"] for match in page["matches"]] + page["oversized"]
        assert len(names) <= limit and (names or not ranked)
        seen += names
        if not (cursor := page["cursor"]):
            break
    assert sorted(seen) == sorted(contracts)


@pytest.mark.parametrize("others", [0, 200])
async def test_plain_queries_find_the_right_tool_in_the_first_three(root, others):
    configure(peer(tools=others))
    async with Workbench(root) as bench:
        await mounted(bench)
        firsts = {
            query: [each["name"] for each in bench.capabilities.catalogue.find(query)[:3]] for query, _ in QUERIES
        }
    missed = {query: firsts[query] for query, right in QUERIES if not {*right.split()} & {*firsts[query]}}
    assert len(QUERIES) >= 40 and len(missed) <= len(QUERIES) / 10, missed


async def test_a_name_ranks_above_a_description_and_a_source_can_change(bench):
    catalogue, source = bench.capabilities.catalogue, Listed(binding("other", "Zebras."), binding("zebra_tools"))
    catalogue.add_source(source)
    assert [each["name"] for each in catalogue.find("zebra")] == ["zebra_tools", "other"]
    source.listed = [binding("weather", "查询天气预报", "forecast(city)"), binding("paper_list")]
    bench.events.publish(CapabilitiesChanged())
    assert (catalogue.find("zebra"), catalogue.tree()["bindings"]) == ([], {"bindings": ["weather"]})
    assert catalogue.search("明天的天气")["matches"] == catalogue.inspect("weather")


async def test_a_contract_too_big_for_the_caller_is_left_to_inspect(bench):
    bench.capabilities.catalogue.add_source(Listed(binding("zebra", contract="z" * 3000)))
    found = await bench.pipeline.call("capabilities_search", {"query": "zebra"}, MODEL, page=1000)
    assert (found.data["matches"], found.data["oversized"]) == ([], ["zebra"])
    assert (await bench.pipeline.call("capabilities_inspect", {"names": "zebra"}, MODEL)).data["matches"][0][
        "contract"
    ] == "z" * 3000


async def test_the_budget_holds_for_a_repaired_call_too(bench):
    for budget in range(400, 1200, 37):
        found = await bench.pipeline.call("capabilities_search", {"query": "", "budgetBytes": str(budget)}, MODEL)
        assert found.data["repaired"] and len(json.dumps(found.data, ensure_ascii=False).encode()) <= budget


@pytest.mark.parametrize("wrong", [{"cursor": "-1"}, {"budget_bytes": 10}, {"limit": 0}])
async def test_a_bad_search_is_refused(bench, wrong):
    result = await bench.pipeline.call("capabilities_search", {"query": "paper"} | wrong, MODEL)
    assert result.error_code == "invalid_argument"
