"""Typesets the inside of a Markdown paragraph."""

import re
from collections.abc import Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from rich.style import Style

from inkstand.core.paper.spans import span_at
from inkstand.core.paper.wrapping import unwrap
from inkstand.themes.inks import Inks
from inkstand.widgets.lines import Run
from inkstand.widgets.maths import SUBSCRIPT, SUPERSCRIPT, scripted, to_unicode

# By first character, so that a paragraph compiles only the patterns it can use.
_SPANS = {
    "$": frozenset({"math"}),
    "\\": frozenset({"math", "reference", "macro"}),
    "[": frozenset({"footnote", "link", "citation"}),
    "@": frozenset({"citation"}),
    "{": frozenset({"attributes"}),
}
_EMPHASIS = {
    "em": Style(italic=True),
    "strong": Style(bold=True),
    "s": Style(strike=True),
    "link": Style(underline=True),
}
_SCRIPT = re.compile(r"\^([^\s^]{1,12})\^|~([^\s~]{1,12})~")
_SILENT_TAG = re.compile(r"</?(?:span|small|sup|sub|em|i|b|strong|u|a)\b")
_SILENT_MACRO = re.compile(r"\\(?:label|index|noindent|newpage|clearpage|centering|vspace|hspace)\b")
_TEXT_MACRO = re.compile(r"\\(?:emph|text(?:it|bf|tt|sc|rm))\{([^{}]*)\}$")


@cache
def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    markdown.inline.ruler.before("escape", "span", _span_rule)
    # Nothing is ever followed from here, so links need no checking or encoding.
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]
    markdown.normalizeLink = lambda url: url  # type: ignore[method-assign]
    return markdown


def inline_runs(source: str, inks: Inks, style: Style | None = None) -> list[Run]:
    tokens = parser().parseInline(unwrap(source))[0].children or []
    runs = [run for run in _runs(tokens, inks, style or inks.text) if run[0]]
    # A silent command at the start leaves its space behind.
    return [(text.lstrip(" "), ink) for text, ink in runs[:1]] + runs[1:]


def _span_rule(state: StateInline, silent: bool) -> bool:
    kinds = _SPANS.get(state.src[state.pos])
    span = kinds and span_at(state.src, state.pos, state.posMax, kinds)
    if not span or (span.kind == "link" and span.text.endswith(")")):
        return False
    if not silent:
        state.push(span.kind, "", 0).content = span.text
    state.pos = span.end
    return True


def _runs(tokens: Sequence[Token], inks: Inks, base: Style) -> list[Run]:
    runs: list[Run] = []
    styles = [base]
    for token in tokens:
        if token.nesting > 0:
            styles.append(styles[-1] + _EMPHASIS[token.type.removesuffix("_open")])
        elif token.nesting < 0:
            styles.pop()
        elif token.type == "image":
            runs += [("▣ ", inks.accent), *_runs(token.children or [], inks, styles[-1])]
        else:
            runs.append(_run(token, inks, styles[-1]))
    return runs


def _run(token: Token, inks: Inks, style: Style) -> Run:
    text = token.content
    match token.type:
        case "text":
            return _SCRIPT.sub(_script, text.replace("---", "—").replace("--", "–")), style
        case "softbreak" | "hardbreak":
            return "\n", style
        case "code_inline":
            return text, style + inks.code
        case "math":
            return to_unicode(text), style + inks.math
        case "citation":
            return re.sub(r"-?@\{([^{}]*)\}|-?@", r"\1", text), style + inks.citation
        case "reference":
            return "→" + re.split(r"[({]", text, maxsplit=1)[1][:-1], style + inks.citation
        case "footnote":
            return scripted(text[2:-1], SUPERSCRIPT, "") if text[2:-1].isdigit() else "†", inks.accent
        case "link":
            return text[1 : text.rindex("[") - 1], style + _EMPHASIS["link"]
        case "attributes":
            return "", style
        case "macro" if words := _TEXT_MACRO.match(text):
            return words[1], style + _EMPHASIS["em"]
        case "macro":
            return "" if _SILENT_MACRO.match(text) else text, inks.muted
        case "html_inline":
            return "\n" if text.startswith("<br") else "" if _SILENT_TAG.match(text) else text, inks.muted
    return text, style


def _script(match: re.Match[str]) -> str:
    return scripted(match[1], SUPERSCRIPT, "^") if match[1] else scripted(match[2], SUBSCRIPT, "_")
