"""The fixed part of every request. It changes only when the tools on offer do, so servers can cache it."""

from collections.abc import Iterable
from typing import Any

from inkstand.core.base.i18n import _
from inkstand.core.tools.definition import Tool


def system_message(tools: Iterable[Tool[Any]]) -> dict[str, Any]:
    offered = [tool for tool in tools if tool.offered()]
    lines = [_("You help a researcher in Inkstand, on their own machine. Be brief. Never invent data or citations.")]
    if offered:
        lines.append(_("Read before you propose. Only the author changes a manuscript; you propose."))
    if directory := [f"{tool.signature}: {tool.description}" for tool in offered if not tool.full]:
        lines += [_("More tools, through tool_call:"), *directory]
    return {"role": "system", "content": "\n".join(lines)}


def tool_schemas(tools: Iterable[Tool[Any]]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
        }
        for tool in tools
        if tool.full and tool.offered()
    ]
