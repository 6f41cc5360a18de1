"""`inkstand call` and `inkstand mcp`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inkstand.app.commands.context import common_options, locate, run, say_json
from inkstand.core.base.caller import PERSON, Caller
from inkstand.core.base.i18n import _
from inkstand.core.base.text import BOM, decode

if TYPE_CHECKING:
    from inkstand.core.workbench import Workbench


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
    result = run(locate(None)[0], lambda bench: bench.pipeline.call(tool, arguments, caller))
    say_json(result.data)
    if result.error_code:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("--print-config", is_flag=True, help=_("Print the entry to paste into an MCP client."))
@common_options
def mcp(print_config: bool) -> None:
    """Serve the tools to an MCP client over stdio."""
    root = locate(None)[0]
    if print_config:
        arguments = ["-P", "-m", "inkstand.app.cli", "mcp", "--workspace", str(root.resolve())]
        say_json({"mcpServers": {"inkstand": {"command": str(Path(sys.executable).absolute()), "args": arguments}}})
        return

    async def serve(bench: "Workbench") -> None:
        from inkstand.app.mcp_server import serve_stdio

        await serve_stdio(bench)

    run(root, serve, saved=True)
