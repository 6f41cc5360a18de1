import json
import os

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import Implementation

from support.papers import PAPER, inkstand
from support.screen import running, until

PROPOSE = {
    "path": "paper.md",
    "base_revision": "r1",
    "reason": "Name the other season",
    "edits": [{"block_id": "b3", "old": "spring", "new": "autumn"}],
}


def client(root, **options):
    """The official SDK's client, set up from what --print-config gives."""
    entry = json.loads(inkstand(root, "mcp", "--print-config").stdout)["mcpServers"]["inkstand"]
    server = StdioServerParameters(**entry, env=dict(os.environ), cwd="/")
    return Client(server, client_info=Implementation(name="outside", version="1"), **options)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_clients_proposal_appears_unprompted_and_it_cannot_accept(bench, root, mode):
    (root / "paper.md").write_text(PAPER)
    async with running(bench, "paper.md") as pilot, client(root, mode=mode) as mcp:
        tools = {tool.name: tool.annotations for tool in (await mcp.list_tools()).tools}
        assert (tools["paper_read"].read_only_hint, tools["paper_decide"].destructive_hint) == (True, True)
        assert "its own core" in mcp.instructions
        made = await mcp.call_tool("paper_propose", PROPOSE)
        assert (made.is_error, made.structured_content["id"]) == (False, "P1")
        await until(pilot, "P1 · outside")
        refused = await mcp.call_tool("paper_decide", {"path": "paper.md", "proposal_id": "P1", "decision": "accept"})
        assert (refused.is_error, refused.structured_content["error"]["code"]) == (True, "needs_approval")
        assert (root / "paper.md").read_text() == PAPER
        await pilot.press("]", "a")
        checked = await mcp.call_tool("paper_check", {"path": "paper.md"})
        assert checked.structured_content["proposals"][0]["status"] == "accepted"


async def test_a_proposal_shows_in_a_workbench_that_has_nothing_open(bench, root):
    (root / "paper.md").write_text(PAPER)
    async with running(bench) as pilot, client(root) as mcp:
        await mcp.call_tool("paper_propose", PROPOSE)
        await until(pilot, "paper.md ● 1 proposal")
