"""Puts authors and years in place of citation keys."""

import re
from typing import TYPE_CHECKING

from inkstand.core.paper.spans import CROSS_REFERENCE_KEY, KEY, find_spans

if TYPE_CHECKING:
    from inkstand.core.paper.bibtex import Library

_KEY = re.compile(rf"(?P<quiet>-?){KEY}")


def with_labels(prose: str, library: "Library | None") -> str:
    """Markdown in which each known citation is plain words inside `<cite>`."""
    if library is None or "@" not in prose:
        return prose
    for span in reversed([span for span in find_spans(prose) if span.kind == "citation"]):
        keys = [found["braced"] or found["key"] for found in _KEY.finditer(span.text)]
        if any(library.get(key) for key in keys if not CROSS_REFERENCE_KEY.match(key)):
            prose = f"{prose[: span.start]}<cite>{_labelled(span.text, library)}</cite>{prose[span.end :]}"
    return prose


def _labelled(citation: str, library: "Library") -> str:
    bracketed = citation.startswith("[")

    def label(found: re.Match[str]) -> str:
        key = found["braced"] or found["key"]
        entry = library.get(key)
        authors, year = library.label(entry) if entry else (key, "")
        text = (
            year if found["quiet"] and year else f"{authors} {year}" if bracketed or not year else f"{authors} ({year})"
        )
        return re.sub(r"([\\*_`\[\]<>@$])", r"\\\1", text.strip())

    return f"({_KEY.sub(label, citation[1:-1])})" if bracketed else _KEY.sub(label, citation)
