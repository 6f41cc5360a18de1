"""Typesets the inside of a paragraph."""

from rich.style import Style

from inkstand.core.paper.inline import styled_spans
from inkstand.themes.inks import Inks
from inkstand.widgets.lines import Run
from inkstand.widgets.maths import SUBSCRIPT, SUPERSCRIPT, scripted, to_unicode

_EMPHASIS = {
    "em": Style(italic=True),
    "strong": Style(bold=True),
    "s": Style(strike=True),
    "link": Style(underline=True),
}


def inline_runs(source: str, inks: Inks, style: Style | None = None) -> list[Run]:
    colours = {"code": inks.code, "math": inks.math, "citation": inks.citation, "reference": inks.citation}
    known = _EMPHASIS | colours | {"source": inks.muted, "footnote": inks.accent, "image": inks.accent}
    return [
        (
            shown(text, styles),
            Style.chain(style or inks.text, *(known[name] for name in sorted(styles) if name in known))
            if styles
            else style or inks.text,
        )
        for text, styles in styled_spans(source)
    ]


def shown(text: str, styles: frozenset[str]) -> str:
    if "math" in styles:
        return to_unicode(text)
    if "footnote" in styles:
        return scripted(text, SUPERSCRIPT, "") if text.isdigit() else "†"
    if styles & {"sup", "sub"}:
        return scripted(text, SUPERSCRIPT, "^") if "sup" in styles else scripted(text, SUBSCRIPT, "_")
    return "▣ " if "image" in styles else f"→{text}" if "reference" in styles else text
