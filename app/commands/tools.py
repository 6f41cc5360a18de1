"""`inkstand call` and `inkstand mcp`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inkstand.app.commands.context import common_options, locate, opened, run, say_json
from inkstand.core.base.caller import PERSON, Caller
from inkstand.core.base.i18n import _
from inkstand.core.base.text import BOM, decode

if TYPE_CHECKING:
    from inkstand.core.tools.definition import Result
    from inkstand.core.workbench import Workbench

_FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@click.option("--as-model", is_flag=True, help=_("Call with a model's rights, not yours."))
@common_options
def call(tool: str, arguments: str, as_model: bool) -> None:
    """Make one tool call and print its data as JSON. A JSON of - is read from stdin."""
    if arguments == "-":
        arguments = decode(sys.stdin.buffer.read(), "stdin").removeprefix(BOM)
    caller = Caller("inkstand call") if as_model else PERSON

    async def to_the_end(bench: "Workbench") -> "Result":
        result = await bench.pipeline.call(tool, arguments, caller)
        await bench.finish_cells()
        if result.data.get("status") == "queued" and "job_id" in result.data:
            return await bench.pipeline.call("job_read", {"job_id": result.data["job_id"]}, caller)
        return result

    result = run(locate(None)[0], to_the_end)
    say_json(result.data)
    if result.error_code:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("--print-config", is_flag=True, help=_("Print the entry to paste into an MCP client."))
@common_options
def mcp(print_config: bool) -> None:
    """Serve the tools to an MCP client over stdio, through the open workbench if there is one."""
    root, session = locate(None)[0], click.get_current_context().meta.get("session")
    if print_config:
        arguments = ["-P", "-m", "inkstand.app.cli", "mcp", "--workspace", str(root.resolve())]
        arguments += ["--session", session] if session else []
        entry: dict[str, object] = {"command": str(Path(sys.executable).absolute()), "args": arguments}
        # Clients pass on few variables, and without these the server would miss the settings and the workbench.
        if folders := {name: os.environ[name] for name in _FOLDER_VARIABLES if os.environ.get(name)}:
            entry["env"] = folders
        say_json({"mcpServers": {"inkstand": entry}})
        return

    import asyncio

    from inkstand.app.joining.route import Route
    from inkstand.app.mcp_server import serve_stdio
    from inkstand.core.base.log import start_log
    from inkstand.core.base.workspace import Workspace

    start_log()
    asyncio.run(serve_stdio(Route(Workspace(root), session, lambda: opened(root, saved=True))))
