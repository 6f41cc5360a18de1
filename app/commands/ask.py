"""`inkstand ask`."""

import sys
from typing import TYPE_CHECKING

import click

from inkstand.app.commands.context import common_options, locate, run, say, warn
from inkstand.core.base.text import one_line, visible

if TYPE_CHECKING:
    from inkstand.core.workbench import Workbench


@click.command()
@click.argument("prompt")
@common_options
def ask(prompt: str) -> None:
    """Run one turn: the answer on stdout, progress on stderr."""
    say(run(locate(None)[0], lambda bench: _turn(bench, prompt), saved=True))


async def _turn(bench: "Workbench", prompt: str) -> str:
    from inkstand.core.agent.conversation import MessageAdded, Working
    from inkstand.core.model.choice import ModelStatus

    live, last = sys.stderr.isatty(), ""

    def progress(activity: str) -> None:
        nonlocal last
        if live:
            click.echo("\r\x1b[K" + visible(one_line(activity, 70)), nl=False, err=True)
        elif activity and (stage := activity.split(",")[0]) != last:
            last = stage
            warn(f"{stage}…")

    def added(event: MessageAdded) -> None:
        message = event.message
        if message["role"] in ("tool", "notice"):
            progress("")
            warn(f"{message['name']}: {one_line(message['content'])}" if "name" in message else message["content"])

    bench.events.subscribe(Working, lambda event: progress(event.activity))
    bench.events.subscribe(ModelStatus, lambda event: progress(event.activity))
    bench.events.subscribe(MessageAdded, added)
    if live and sys.stdin.isatty():
        bench.choose_model = lambda: _choose(bench)
    return await bench.agent.turn(prompt)


async def _choose(bench: "Workbench") -> None:
    from inkstand.app.chooser_app import ChooserApp

    await ChooserApp(bench).run_async()
