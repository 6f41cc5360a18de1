"""Plain paragraphs, wrapped, each in one ink."""

from collections.abc import Hashable, Sequence

from inkstand.widgets.line_view import LineView
from inkstand.widgets.lines import Line, wrap

Paragraph = tuple[str, str]
"""A text, and the name of one of the `Inks`."""


class TextView(LineView):
    SPACED = False
    CURSOR = False

    def __init__(self, paragraphs: Sequence[Paragraph] = (), *, focusable: bool = True) -> None:
        super().__init__()
        self.can_focus = focusable
        self._paragraphs = paragraphs

    @property
    def count(self) -> int:
        return len(self._paragraphs)

    def load(self, paragraphs: Sequence[Paragraph]) -> None:
        if paragraphs != self._paragraphs:
            self._paragraphs = paragraphs
            self.top = self.top._replace(item=0, line=0)
            self.redraw()

    def identity(self, index: int) -> Hashable:
        return self._paragraphs[index]

    def text_of(self, index: int) -> str:
        return self._paragraphs[index][0]

    def draw(self, index: int, width: int) -> list[Line]:
        text, ink = self._paragraphs[index]
        return wrap([(text, getattr(self.inks, ink))], width)
