import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkstand.core.tools.definition import Arguments, Result, Tool
from inkstand.core.workbench import Workbench
from support.papers import MODEL


class Item(Arguments):
    block_id: str
    new_text: str | None = None


class Shaped(Arguments):
    file_path: str
    items: list[Item]
    limit: int = 5
    dry_run: bool = False


class Described(Arguments):
    description: str


async def echo(call, arguments):
    return Result("done", {"got": arguments.model_dump()})


ITEM = {"block_id": "b1", "new_text": "a\nb"}
GOOD = {"file_path": "f", "items": [ITEM], "limit": 5, "dry_run": False}
TOOLS = [Tool("shaped", "", Shaped, echo, GOOD), Tool("described", "", Described, echo, {})]


@pytest.fixture
def pipeline(bench):
    bench.pipeline.add(TOOLS)
    return bench.pipeline


@pytest.mark.parametrize(
    "slip",
    [
        {"filePath": "f", "items": [{"blockId": "b1", "newText": "a\nb"}]},
        {"path": "f", "items": [ITEM]},
        GOOD | {"limit": "5", "dry_run": "False"},
        GOOD | {"items": json.dumps([ITEM])},
        GOOD | {"items": '[{"block_id": "b1", "new_text": "a\nb"}]'},
        GOOD | {"items": [json.dumps(ITEM)]},
        GOOD | {"items": ITEM},
        {"file_path": "f", **ITEM},
        {"file_path": "f", "items": [], **ITEM},
        {"file_path": "f", "0": ITEM},
        GOOD | {"items": [ITEM, {}, {"block_id": None}], "options": {}},
        GOOD | {"limit": None, "extra": None},
        GOOD | {"path": "f"},
        {"arguments": GOOD},
        json.dumps(json.dumps(GOOD)),
    ],
)
async def test_a_slip_is_repaired_and_noted(pipeline, slip):
    result = await pipeline.call("shaped", slip, MODEL)
    assert result.data["got"] == GOOD
    assert result.data["repaired"] and "repaired" in result.text


async def test_what_needs_no_repair_gets_no_note(pipeline):
    exact = GOOD | {"file_path": '{"looks": "like JSON"}', "items": [{"block_id": "7", "new_text": ""}]}
    assert (await pipeline.call("shaped", exact, MODEL)).data == {"got": exact}


async def test_numbered_items_keep_their_order_and_a_description_may_be_missing(pipeline):
    numbered = {"file_path": "f"} | {str(n): {"block_id": f"b{n}"} for n in (10, 2, 0)}
    got = (await pipeline.call("shaped", numbered, MODEL)).data["got"]
    assert [item["block_id"] for item in got["items"]] == ["b0", "b2", "b10"]
    assert (await pipeline.call("described", {}, MODEL)).data["got"] == {"description": ""}


@pytest.mark.parametrize(
    "fault",
    [
        GOOD | {"path": "other"},
        GOOD | {"block_id": "b2"},
        GOOD | {"force": True},
        GOOD | {"items": '[{"block_id": "b1", "new_text": "cut o'},
        json.dumps(GOOD)[:-1],
        '{"file_path": "a", "file_path": "b", "items": []}',
        GOOD | {"limit": "five"},
        GOOD | {"limit": True},
        GOOD | {"file_path": "\ud800"},
        "[" * 100_000,
        [GOOD],
    ],
    ids=range(11),
)
async def test_a_doubtful_call_is_refused_with_its_shape_and_an_example(pipeline, fault):
    result = await pipeline.call("shaped", fault, MODEL)
    assert result.error_code == "invalid_argument"
    assert "Nothing changed. Received: " in result.text and result.text.endswith(json.dumps(GOOD))


async def test_repair_can_be_switched_off(root):
    async with Workbench(root, flags={"tools.repair": "false"}) as bench:
        bench.pipeline.add(TOOLS)
        assert (await bench.pipeline.call("shaped", GOOD | {"limit": "5"}, MODEL)).error_code == "invalid_argument"
        assert (await bench.pipeline.call("shaped", GOOD, MODEL)).data == {"got": GOOD}


keys = st.sampled_from([*GOOD, *ITEM, "0", "1", "arguments", "path", "x"])
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "5", "[", "{}", "b1", "true"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4) | inner.map(json.dumps),
    max_leaves=10,
)


async def test_any_shape_is_either_run_or_refused(pipeline):
    @settings(max_examples=400)
    @given(anything)
    def check(arguments):
        # The echo tool never suspends, so the call ends at its first step.
        with pytest.raises(StopIteration) as finished:
            pipeline.call("shaped", arguments, MODEL).send(None)
        assert finished.value.value.error_code in (None, "invalid_argument")

    check()
