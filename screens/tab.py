"""What the main screen expects of a tab."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from textual.message import Message

from inkstand.core.workbench import Workbench
from inkstand.widgets.view import View


class Command(NamedTuple):
    """An action that the composer runs as `/name`, and that the palette lists."""

    name: str
    action: str
    description: str
    takes_text: bool = False
    """Whether the rest of the line is passed to the action."""


@dataclass
class Flash(Message):
    """A short word for the status bar on what has just happened."""

    text: str


@dataclass
class Attach(Message):
    """Text to add to the composer, unsent."""

    text: str


class Tab(View):
    KEY: ClassVar[str]
    TITLE: ClassVar[str]
    COMMANDS: ClassVar[list[Command]] = []
    DEFAULT_CSS = "Tab { width: 1fr; height: 1fr; }"

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench

    @property
    def content(self) -> View:
        """The view that takes the focus."""
        raise NotImplementedError

    @property
    def block_id(self) -> str | None:
        """Where in the manuscript the person is, for the model."""
        return None

    def waiting(self) -> int:
        """How many things here await a decision."""
        return 0
