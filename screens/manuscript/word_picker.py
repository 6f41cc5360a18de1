"""Picks some words of a block by keyboard, for a note or a highlight."""

import re
from collections.abc import Hashable

from textual.app import ComposeResult

from inkstand.core.base.diff import token_spans
from inkstand.core.base.i18n import _
from inkstand.core.paper.marks import Style
from inkstand.screens.dialogs import Dialog
from inkstand.widgets.diff_lines import flowing
from inkstand.widgets.line_view import LineView
from inkstand.widgets.lines import Line, wrap
from inkstand.widgets.view import key


class _Words(LineView, can_focus=False):
    CURSOR = False

    def __init__(self, text: str) -> None:
        super().__init__()
        self.span = (0, 0)
        self._text = text

    @property
    def count(self) -> int:
        return 1

    def text_of(self, index: int) -> str:
        return self._text

    def identity(self, index: int) -> Hashable:
        return self.span

    def draw(self, index: int, width: int) -> list[Line]:
        (start, end), inks, prose = self.span, self.inks, "%" not in self._text
        parts = (flowing(part, prose) for part in (self._text[:start], self._text[start:end], self._text[end:]))
        return wrap(zip(parts, (inks.text, inks.text + inks.picked, inks.text), strict=True), width)

    def before_frame(self) -> None:
        lines = enumerate(self.draw(0, self.text_width))
        first = next((at for at, line in lines if any(part.style and part.style.reverse for part in line)), 0)
        self.top = self.top._replace(line=max(first - self.size.height // 3, 0))


class WordPicker(Dialog[tuple[tuple[int, int], Style]]):
    DEFAULT_CLASSES = "tall"
    BINDINGS = [
        key("j,down", "sentence(1)", _("Sentence"), _("Pick the next sentence"), id="words.next_sentence", show=True),
        key("k,up", "sentence(-1)", _("Sentence back"), _("Pick the previous sentence"), id="words.previous_sentence"),
        key("l,right", "word(1)", _("Word"), _("Pick the next word"), id="words.next", show=True),
        key("h,left", "word(-1)", _("Word back"), _("Pick the previous word"), id="words.previous"),
        key("L,shift+right", "stretch(1)", _("More"), _("Take in one more word"), id="words.more", show=True),
        key("H,shift+left", "stretch(-1)", _("Fewer"), _("Take in one word fewer"), id="words.fewer"),
        key("enter,c", "finish('note')", _("Note"), _("Write a note on the words"), id="words.note", show=True),
        key("1", "finish('yellow')", _("Yellow"), _("Highlight in yellow"), id="words.yellow", show=True),
        key("2", "finish('green')", _("Green"), _("Highlight in green"), id="words.green"),
        key("3", "finish('blue')", _("Blue"), _("Highlight in blue"), id="words.blue"),
        key("underscore", "finish('underline')", _("Underline"), _("Underline the words"), id="words.underline"),
    ]

    def __init__(self, heading: str, text: str, *, placing: bool = False) -> None:
        hint = _("j k: sentence · l h: word · L H: more, fewer")
        super().__init__(
            heading,
            hint
            + (_(" · enter: place it") if placing else _("\nenter: note · 1 2 3: yellow, green, blue · _: underline")),
        )
        self._words = _Words(text)
        self._tokens = token_spans(text) or [(0, 0)]
        ends = [
            at
            for at, (start, end) in enumerate(self._tokens)
            if re.match(r"[.!?](?:\s|$)|[。！？]", text[start : end + 1])
        ]
        ends = sorted({*ends, len(self._tokens) - 1})
        self._sentences = list(zip([0, *(end + 1 for end in ends)], ends, strict=False))
        self._pick(*self._sentences[0])

    def compose_body(self) -> ComposeResult:
        yield self._words

    def action_sentence(self, direction: int) -> None:
        at = next(at for at, (_start, end) in enumerate(self._sentences) if end >= self._first)
        self._pick(*self._sentences[(at + direction) % len(self._sentences)])

    def action_word(self, direction: int) -> None:
        at = (self._first + direction * (self._first == self._last)) % len(self._tokens)
        self._pick(at, at)

    def action_stretch(self, direction: int) -> None:
        self._pick(self._first, max(min(self._last + direction, len(self._tokens) - 1), self._first))

    def action_finish(self, style: Style) -> None:
        self.dismiss((self._words.span, style))

    def _pick(self, first: int, last: int) -> None:
        self._first, self._last = first, last
        self._words.span = self._tokens[first][0], self._tokens[last][1]
        self._words.redraw()
