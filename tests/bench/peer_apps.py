"""The Textual programs that Inkstand is measured against. Each imports only what it needs."""

import sys

from textual.app import App


def two_tabs():
    from textual.widgets import Footer, Static, TabbedContent

    class TwoTabs(App):
        def compose(self):
            with TabbedContent("One", "Two"):
                yield Static("Ready")
                yield Static("Other")
            yield Footer()

    return TwoTabs()


def markdown_viewer(text):
    from textual.widgets import MarkdownViewer

    class Viewer(App):
        def compose(self):
            yield MarkdownViewer(text)

    return Viewer()


def plain_lines(text):
    from rich.segment import Segment
    from textual.geometry import Size
    from textual.scroll_view import ScrollView
    from textual.strip import Strip

    lines = [line[start : start + 130] for line in text.split("\n") for start in range(0, len(line) + 1, 130)]

    class Lines(ScrollView, can_focus=True):
        BINDINGS = [("j", "line_down")]

        def on_mount(self):
            self.virtual_size = Size(130, len(lines))

        def action_line_down(self):
            self.scroll_relative(y=1, animate=False, immediate=True)

        def render_line(self, y):
            return Strip([Segment(lines[y + self.scroll_offset.y], self.rich_style)])

    class Plain(App):
        def compose(self):
            yield Lines()

    return Plain(), Lines


if __name__ == "__main__":
    if len(sys.argv) == 1:
        two_tabs().run()
    else:
        with open(sys.argv[1], encoding="utf-8") as file:  # noqa: PTH123 - the peer need not import pathlib
            markdown_viewer(file.read()).run()
