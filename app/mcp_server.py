"""Serves the tools over MCP. The SDK speaks the protocol; every call goes through the pipeline."""

from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.stdio import stdio_server

from inkstand import __version__
from inkstand.core.base.caller import Caller
from inkstand.core.base.i18n import _
from inkstand.core.base.text import one_line
from inkstand.core.workbench import Workbench

_PATIENCE_SECONDS = 25
"""Below the 30 and 60 seconds after which common clients give up on a call."""


async def serve_stdio(bench: Workbench) -> None:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=tool.schema,
                    annotations=types.ToolAnnotations(read_only_hint=tool.read_only, destructive_hint=tool.destructive),
                )
                for tool in bench.pipeline.tools.values()
            ]
        )

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        name = one_line(client.client_info.name, 60) if client else ""
        # The name is the client's own claim, so it must not pass for the person's.
        caller = Caller(name if name and name != "person" else _("MCP client"), patience=_PATIENCE_SECONDS)
        result = await bench.pipeline.call(params.name, params.arguments, caller)
        return types.CallToolResult(
            content=[types.TextContent(text=result.text)],
            structured_content=result.data,
            is_error=result.error_code is not None,
        )

    instructions = _(
        "Inkstand, running its own core on {path}. Open a manuscript with paper_open, read it with paper_read and "
        "suggest changes with paper_propose. The author sees proposals in their workbench, and only they accept them.",
        path=bench.workspace.root,
    )
    server = Server(
        "inkstand", version=__version__, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
