import asyncio
import json
import re

import pytest

from inkstand.core.base.caller import PERSON, Caller
from inkstand.core.base.folders import log_file
from inkstand.core.tools.approval import Answer, Request
from inkstand.core.tools.definition import Arguments, Result, Tool
from inkstand.core.tools.excerpts import excerpt
from inkstand.core.tools.pipeline import CallFinished
from support.papers import MODEL, PAPER, next_event, on_disk, open_paper, propose, swap

ACCEPT = {"proposal_id": "P1", "decision": "accept"}


@pytest.fixture
def review(bench):
    review = open_paper(bench)
    propose(review, swap("b3", "spring", "autumn"))
    return review


def answering(bench, *answers):
    asked = []

    async def ask(caller, request):
        asked.append(request)
        return answers[len(asked) - 1]

    bench.approvals.ask = ask
    return asked


@pytest.mark.parametrize(
    ("name", "arguments"), [("paper_decide", ACCEPT), ("tool_call", {"name": "paper_decide", "arguments": ACCEPT})]
)
async def test_without_an_interface_a_model_cannot_accept(bench, review, name, arguments):
    result = await bench.pipeline.call(name, arguments, MODEL)
    assert (result.error_code, on_disk(review)) == ("needs_approval", PAPER)
    assert (await bench.pipeline.call(name, arguments, PERSON)).data["status"] == "accepted"


async def test_a_denial_carries_its_reason(bench, review):
    answering(bench, Answer("deny", "too bold"))
    result = await bench.pipeline.call("paper_decide", ACCEPT, MODEL)
    assert (result.error_code, "too bold" in result.text, on_disk(review)) == ("denied", True, PAPER)


async def test_accepting_is_never_granted_for_the_session(bench, review):
    propose(review, swap("b6", "end", "close"))
    asked = answering(bench, Answer("session"), Answer("deny"))
    assert (await bench.pipeline.call("paper_decide", ACCEPT, MODEL)).data["status"] == "accepted"
    assert (await bench.pipeline.call("paper_decide", ACCEPT | {"proposal_id": "P2"}, MODEL)).error_code == "denied"
    assert asked[0].changes == (("We saw the same in spring.", "We saw the same in autumn."),)


async def test_a_session_grant_holds_for_that_caller_alone(bench):
    async def run(call, arguments):
        return Result("ran", {})

    bench.pipeline.add([Tool("risky", "", Arguments, run, {}, approval=lambda _: Request("run", session_key="risky"))])
    asked = answering(bench, Answer("session"), Answer("deny"))
    codes = [(await bench.pipeline.call("risky", {}, caller)).error_code for caller in (MODEL, MODEL, Caller("other"))]
    assert (codes, len(asked)) == ([None, None, "denied"], 2)


async def test_a_proposal_revised_during_the_question_is_not_accepted(bench, review):
    async def ask(caller, request):
        review.revise(MODEL, "P1", edits=[swap("b3", "spring", "something else")])
        return Answer("once")

    bench.approvals.ask = ask
    assert ((await bench.pipeline.call("paper_decide", ACCEPT, MODEL)).error_code, on_disk(review)) == ("stale", PAPER)


async def test_an_impatient_caller_hears_that_its_request_is_pending(bench, review):
    answer = asyncio.get_running_loop().create_future()
    bench.approvals.ask = lambda caller, request: answer
    for _again in range(2):
        result = await bench.pipeline.call("paper_decide", ACCEPT, Caller("client", patience=0))
        assert (result.error_code, bench.approvals.waiting) == ("approval_pending", 1)
    answer.set_result(Answer("once"))
    await next_event(bench.events, CallFinished, lambda: "autumn" in on_disk(review))
    assert bench.approvals.waiting == 0
    result = await bench.pipeline.call("paper_decide", ACCEPT, Caller("client", patience=0))
    assert result.data["status"] == "accepted"


@pytest.mark.parametrize("gap", ["\n", ", "])
def test_an_excerpt_never_cuts_a_number(gap):
    for page in range(300, 330):
        start, _mark, end = re.split(r"\n(\[.*\])\n", excerpt(gap.join(map(str, range(10_000, 12_000))), 1, page))
        assert {len(number) for number in re.findall("[0-9]+", f"{start} {end}")} == {5}


async def test_a_long_result_is_an_excerpt_that_can_be_read_in_full(bench):
    text = " ".join(f"word{n}" for n in range(2000))
    open_paper(bench, text)
    result = await bench.pipeline.call("paper_read", {}, MODEL, page=1000)
    assert len(result.text) <= 1000 and result.text.endswith("word1999\n\n(end)")
    assert result.data["blocks"][0]["text"] == text
    ref, offset = re.search(r'ref="(\w+)", offset=(\d+)', result.text).groups()
    whole, offset = result.text[: int(offset)], int(offset)
    while offset:
        page = await bench.pipeline.call("output_read", {"ref": ref, "offset": offset}, MODEL, page=1000)
        assert "left out" not in page.text
        whole, offset = whole + page.data["text"], page.data["next_offset"]
    assert text in whole
    assert (await bench.pipeline.call("output_read", {"ref": "o999"}, MODEL)).error_code == "not_found"


async def test_a_fault_in_a_tool_is_a_result_and_a_log_entry(bench):
    async def broken(call, arguments):
        raise KeyError("oops")

    bench.pipeline.add([Tool("broken", "", Arguments, broken, {})])
    assert (await bench.pipeline.call("broken", {}, MODEL)).error_code == "internal_error"
    assert "KeyError: 'oops'" in log_file().read_text()
    log_file().unlink()
    assert (await bench.pipeline.call("nothing", {}, MODEL)).error_code == "not_found"


async def test_schemas_are_flat_and_examples_are_correct(bench):
    for tool in bench.pipeline.tools.values():
        assert not re.search(r'"(\$ref|\$defs|(min|max)(Length|Items))"|"pattern": "', json.dumps(tool.schema))
        tool.arguments.model_validate(tool.example)
