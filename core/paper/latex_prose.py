"""Reads LaTeX as Markdown, so that one typesetter, one set of flags and one exporter serve both."""

import json
import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise

from inkstand.core.paper.added_words import added, is_chinese
from inkstand.core.paper.latex import MATH_ENVIRONMENTS, heading_parts, run_in_text
from inkstand.core.paper.switched_off import VERBATIM
from inkstand.core.paper.tex import Macros, argument, arguments_of, optional, rows_of, without_comments

_TOKEN = re.compile(
    rf"(?P<math>\$\$.+?\$\$|\$(?:\\.|[^$\\])+\$|\\\((?:\\[^()]|[^\\])++\\\)|\\\[(?:\\[^\[\]]|[^\\])++\\\]"
    rf"|\\begin\{{(?P<formula>(?:{MATH_ENVIRONMENTS})\*?)\}}"
    r"(?:(?!\\(?:begin|end)\{(?P=formula)\}).)*+\\end\{(?P=formula)\})"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\sA-Za-z{\[])(?P<code>.*?)(?P=mark)"
    r"|\\(?P<command>[A-Za-z]+|.)\*?|[^\\${}]+|.",
    re.DOTALL,
)
_EMPHASIS = {"emph": "*", "textit": "*", "textsl": "*", "textbf": "**", "paragraph": "**", "subparagraph": "**"}
_DECLARATIONS = {"em": "*", "it": "*", "itshape": "*", "bf": "**", "bfseries": "**"}
_ACCENTS = dict(
    zip("`'^~=u.\"rHvc", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_SPACES = {" ": " ", "\n": " ", ",": " ", ";": " ", "\\": " ", "and": ", ", "quad": " ", "newblock": " ", "par": " "}
_SILENT = re.compile(
    r"[-/@!]|xspace|noindent|centering|raggedright|protect|relax|hfill|vfill|(?:clear|new)page|maketitle|(?:small|med|big)skip"
    r"|tiny|small|[lL]arge|LARGE|[hH]uge|(?:script|footnote|normal)size|(?:sf|tt|rm)(?:family)?|sc(?:shape)?|normalfont"
    r"|(?:top|mid|bottom)rule|hline|tableline|end(?:first)?head|end(?:last)?foot|appendix|iftrue|fi|fa[A-Z]\w+"
)
_DROPPED_ARGUMENTS = {
    **dict.fromkeys(("hspace", "vspace", "color", "textcolor", "index", "altaffilmark", "inst", "cline"), 1),
    **dict.fromkeys(
        ("cmidrule", "raisebox", "parbox", "rotatebox", "scalebox", "orcidlink", "rowcolor", "cellcolor"), 1
    ),
    **dict.fromkeys(("setlength", "setcounter", "multicolumn", "multirow", "resizebox"), 2),
}
_MARKDOWN_SIGNS = re.compile(r"([\\*_`\[\]<>#|@$^~])")
_LABEL = re.compile(r"\\label\{[^{}]*\}")
_DEEPEST = 40
_SUBFLOAT = re.compile(r"\\begin\{sub(?:figure|table)\}(?:(?!\\(?:begin|end)\{sub).)*+", re.DOTALL)
_CONTENT = re.compile(r"\\(?:includegraphics|plotone|begin\{(?:tabular|tikzpicture))")
_CITED_ONCE = re.compile(r"(?:\s*\[[^\[\]]*\]){0,2}\s*\{[^{}]*\}")
_CITED = re.compile(rf"(?:{_CITED_ONCE.pattern})+")
_NAMED_SIGNS = (
    "textless:< textgreater:> S:§ P:¶ nano:n micro:µ milli:m centi:c kilo:k mega:M giga:G meter:m metre:m gram:g "
    "kilogram:kg second:s minute:min hour:h liter:L litre:L mole:mol molar:M kelvin:K celsius:°C degreeCelsius:°C "
    "degree:° hertz:Hz volt:V watt:W joule:J newton:N pascal:Pa percent:% per:/ squared:² cubed:³"
)
_SIGNS = dict(pair.split(":") for pair in _NAMED_SIGNS.split())


@lru_cache(maxsize=32768)
def to_markdown(kind: str, text: str, macros: Macros) -> str:
    """With no `kind`, the text is part of a line. What only sets things up stays as it is, in a fence."""
    live = without_comments(text)
    if kind in ("latex", "comment") or (kind == "code" and "\\begin{algorithm" not in live):
        inside = re.search(rf"\\begin\{{(?:{VERBATIM})\*?\}}[^\n]*\n(.*?)\s*\\end\{{", live, re.DOTALL)
        return _fenced(inside[1] if kind == "code" and inside else live)
    if kind == "front_matter":
        return _title_page(live, macros)
    if kind == "heading":
        level, title = heading_parts(text)
        rest = f"\n\n{words}" if (words := _inline(macros.expand(run_in_text(live)))) else ""
        labels = _LABEL.findall(macros.expand(live))
        return " ".join(["#" * (level - 1 or 1), _inline(_LABEL.sub("", macros.expand(title))), *labels]) + rest
    live = macros.expand(live).strip()
    return _BLOCKS.get(kind, lambda source, known: _inline(source))(live, macros)


def _fenced(code: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}\n{code}\n{fence}"


def _texts_of(command: str, source: str) -> list[str]:
    return [source[start:end] for start, end in arguments_of(command, source)]


def _without(command: str, source: str) -> str:
    """Less each use of `command`, with its argument."""
    parts, at = [], 0
    for start, end in arguments_of(command, source):
        parts.append(source[at : max(source.rfind("\\", at, start), at)])
        at = max(at, end + 1)
    return "".join([*parts, source[at:]])


def _title_page(live: str, macros: Macros) -> str:
    titles, authors, dates = (
        [_inline(macros.expand(text)).strip("* ").replace(" , ", ", ") for text in _texts_of(command, live)]
        for command in ("title", "author", "date")
    )
    return "---\n" + json.dumps({"title": " ".join(titles), "author": authors, "date": " ".join(dates)}) + "\n---"


def _body(source: str) -> tuple[str, str]:
    """An environment's name, and what lies between its first line's options and its end."""
    begin = re.match(r"\\begin\{([A-Za-z*]+)\}", source)
    if begin is None:
        return "", source
    return begin[1], source[optional(source, begin.end())[1] :].rpartition("\\end{")[0]


def _math(source: str, macros: Macros) -> str:
    formula = re.sub(r"^(?:\$\$|\\\[)|(?:\$\$|\\\])(?=[\s.,]*$)", "", source)
    return "$$\n" + " ".join(formula.replace("$", "").split()) + "\n$$"


def _captions(source: str) -> str:
    inside = [_inline(_LABEL.sub("", text)) for text in _texts_of("(?:table)?caption", source)]
    return " ".join([*inside, *_LABEL.findall(source)])


def _remarks(source: str) -> str:
    """The words of a float besides its caption, such as a table's notes."""
    source = _without("(?:table)?caption|label|includegraphics|plotone", source)
    source = re.sub(
        r"\\begin\{(?:tikzpicture|picture)\}.*\\end\{(?:tikzpicture|picture)\}|\\item\b", "", source, flags=re.DOTALL
    )
    text = _inline(re.sub(r"\\begin\{(?:subfigure|minipage|wrapfigure)\}(?:\[[^\]]*\]|\{[^{}]*\})*", "", source))
    return text if re.search(r"\w \w", text) else ""


def _float(whole: Callable[[str], str]) -> Callable[[str, Macros], str]:
    """One float can hold several figures or tables, each with a caption of its own."""

    def convert(source: str, macros: Macros) -> str:
        source = re.sub(r"\\captionof(\*?)\s*\{\w+\}", r"\\caption\1", source)
        if not (cuts := _cuts_between_captions(source)):
            return whole(source)
        parts = (source[start:end] for start, end in pairwise([0, *cuts, len(source)]))
        return "\n\n".join((_table if _is_a_table(part) else _figure)(part) for part in parts)

    return convert


def _is_a_table(source: str) -> bool:
    return "\\begin{tabular" in source and "\\includegraphics" not in source


def _cuts_between_captions(source: str) -> list[int]:
    outer = _SUBFLOAT.sub(lambda found: "\\plotone".ljust(len(found[0])), source)
    captions, cuts = list(arguments_of(r"caption(?!\*)", outer)), []
    stand_below = bool(captions and _CONTENT.search(outer, 0, captions[0][0]))
    for (_start, end), (following, _end) in pairwise(captions):
        content = _CONTENT.search(outer, end, following)
        if (box := outer.find("\\end{minipage}", end, following)) >= 0:
            cuts.append(box)
        elif content:
            cuts.append(content.start() if stand_below else outer.rfind("\\caption", end, following))
    return cuts


def _figure(source: str) -> str:
    paths = [path.strip().replace(" ", "%20") for path in _texts_of("includegraphics|plotone", source)] or [""]
    return "\n\n".join(
        [*(f"![]({path})" for path in paths[:-1]), f"![{_captions(source)}]({paths[-1]})", _remarks(source)]
    ).strip()


def _table(source: str) -> str:
    grid = re.search(r"\\begin\{(tabular[x*]?|longtable|deluxetable\*?)\}", source)
    caption = _captions(source)
    if grid is None:
        return _inline(source)
    at = argument(source, optional(source, grid.end())[1])[1]
    at = argument(source, at)[1] if grid[1] in ("tabularx", "tabular*") else at
    body = _without("(?:table)?caption|label", source[at:].rpartition(f"\\end{{{grid[1]}}}")[0])
    # A long table repeats its head and foot for each page.
    body = re.sub(r"\\endfirsthead.*\\end(?:head|foot|lastfoot)", "", body, flags=re.DOTALL)
    rows = [[_inline(cell).replace("|", "¦") for cell in row] for row in rows_of(body)]
    rows = [row for row in rows if any(row)] or [[""]]
    columns = max(map(len, rows))
    lines = ["| " + " | ".join(row + [""] * (columns - len(row))) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * columns, *lines[1:]]) + "".join(
        f"\n\n{text}" for text in (caption, _remarks(source.rpartition(f"\\end{{{grid[1]}}}")[2])) if text
    )


def _list(source: str, macros: Macros) -> str:
    lines: list[str] = []
    markers: list[str] = []
    pieces = re.split(r"\\(begin|end)\{(itemize|enumerate|description)\}(?:\[[^\]]*\])?|\\item(?![A-Za-z])", source)
    for edge, name, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if edge:
            markers = (
                [*markers[-_DEEPEST:], "1. " if name == "enumerate" else "- "] if edge == "begin" else markers[:-1]
            )
        if (line := _inline(re.sub(r"^\s*\[([^\]]*)\]", r"\\textbf{\1}", text))) or not edge:
            lines.append(" " * len("".join(markers[:-1])) + "".join(markers[-1:]) + line)
    return "\n".join(lines)


def _bibliography(source: str, macros: Macros) -> str:
    return "\n".join(f"- {text}" for _key, _label, text in bibitems(source))


def bibitems(source: str) -> list[tuple[str, str, str]]:
    """Each item's key, label and text, from source whose macros are expanded."""
    items = []
    for item in re.split(r"\\bibitem(?![A-Za-z])\s*", source.partition("\\end{thebibliography}")[0])[1:]:
        label, at = optional(item, 0)
        key, at = argument(item, at)
        items.append((key.strip(), _inline(label or ""), _inline(item[at:])))
    return items


def _environment(source: str, macros: Macros) -> str:
    name, body = _body(source)
    at, own = 0, macros.environments.get(name)
    for _argument in range(own.arity if own else 0):
        at = argument(body, at)[1]
    if own and re.search(rf"\\(?:begin\{{)?(?:{MATH_ENVIRONMENTS})(?![A-Za-z])", own.body):
        return _math(body[at:], macros)
    title = "" if name in ("center", "centering", "quote", "quotation") else _lead(f"{name.capitalize()}.", body)
    return "> " + title + _inline(body[at:])


def _algorithm(source: str, macros: Macros) -> str:
    steps = re.split(
        r"(?=\\(?:STATE|State|(?:END|End)?(?:IF|If|FOR|For|WHILE|While)|ELSE|Else|RETURN|Return)(?![a-z]))", source
    )[1:]
    keyword = re.compile(r"^\\(?:STATE|State)|^\\([A-Za-z]+)")
    lines = [
        _inline(keyword.sub(lambda found: f"\\textbf{{{found[1].lower()}}} " if found[1] else "", step))
        for step in steps
    ]
    title = _lead("Algorithm.", caption := _captions(source)) + caption
    return "\n".join([title, "", *(f"{n}. {line}" for n, line in enumerate(lines, 1))])


def _lead(words: str, text: str) -> str:
    """In the language of the `text` that it leads, since a Chinese paper often has an English abstract too."""
    return f"**{added(words, is_chinese(text))}** "


_BLOCKS: dict[str, Callable[[str, Macros], str]] = {
    "math": _math,
    "figure": _float(_figure),
    "table": _float(_table),
    "list": _list,
    "bibliography": _bibliography,
    "quote": _environment,
    "div": _environment,
    "code": _algorithm,
}


def _inline(source: str, depth: int = 0) -> str:
    text = _converted(source, depth)
    return re.sub(r"^(?=[-+] )|(?<=^\d)(?=\. )", r"\\", " ".join(text.split()))


def _converted(source: str, depth: int) -> str:
    parts: list[str] = []
    at = 0
    while token := _TOKEN.match(source, at):
        at = token.end()
        if token["math"]:
            formula = re.sub(r"^(?:\$+|\\[(\[])|(?:\$+|\\[)\]])$", "", token[0]).replace("$", "")
            parts.append(f"${' '.join(formula.split())}$" if formula.strip() else "")
        elif token["mark"]:
            parts.append(f"`` {token['code']} ``")
        elif depth > _DEEPEST:
            parts.append(_escaped(token[0]))
        elif token["command"] in _DECLARATIONS:
            return "".join(parts) + _marked(_converted(source[at:], depth + 1), _DECLARATIONS[token["command"]])
        elif token["command"]:
            text, at = _command(token["command"], source, at, depth + 1)
            parts.append(text)
        elif token[0] == "{":
            inside, at = argument(source, token.start())
            parts.append(_converted(inside, depth + 1))
        elif token[0] != "}":
            parts.append(_escaped(token[0].replace("~", " ").replace("``", "“").replace("''", "”").replace("`", "‘")))
    return "".join(parts)


def _command(name: str, source: str, at: int, depth: int) -> tuple[str, int]:
    if name in _SPACES or _SILENT.fullmatch(name):
        return _SPACES.get(name, ""), optional(source, at)[1] if name == "\\" else at
    if name in _ACCENTS:
        letter, at = argument(source, at)
        return unicodedata.normalize("NFC", _converted(letter, depth).replace("ı", "i") + _ACCENTS[name]), at
    if not name.isalpha():
        return _escaped(name), at
    if "cite" in name.lower() and (cited := (_CITED if name.endswith("cites") else _CITED_ONCE).match(source, at)):
        return _citation(name, cited[0], depth), cited.end()
    if name == "cmidrule" and source.startswith("(", at):
        at = max(source.find(")", at) + 1, at)
    while (found := optional(source, at))[0] is not None and (source.startswith(("{", "["), found[1])):
        at = found[1]
    for _dropped in range(_DROPPED_ARGUMENTS.get(name, 0)):
        at = argument(source, at)[1]
    if name in _DROPPED_ARGUMENTS:
        return "", at
    if not source.startswith("{", at) or source.startswith("{}", at):
        return _escaped(_SIGNS.get(name) or symbol(name) or name), at
    inside, at = argument(source, at)
    if re.fullmatch(r"label|(?:auto|eq|page|name|[cC])?ref", name):
        return f"\\{name}{{{inside}}}", at
    if name == "href":
        words, at = argument(source, at)
        return f"[{_inline(words, depth)}]({inside.strip().replace(' ', '%20')})", at
    if name in ("begin", "end"):
        at = optional(source, at)[1]
        return " ", argument(source, at)[1] if (name, inside) == ("begin", "tabular") else at
    if name in ("url", "texttt", "code", "path"):
        return "`` " + re.sub(r"[\\{}`]", "", inside) + " ``", at
    if name == "ensuremath":
        return f"${inside.strip()}$", at
    if name == "includegraphics":
        return f"![]({inside.strip()})", at
    text = _converted(inside, depth)
    if name in ("textsuperscript", "textsubscript"):
        return "<{0}>{1}</{0}>".format(name[4:7], text), at
    if name == "keywords":
        return _lead("Keywords:", text) + text, at
    if name == "texorpdfstring":
        return text, argument(source, at)[1]
    if name in ("input", "include"):
        return f"⟨{text}⟩", at
    if re.fullmatch("(?:SI|qty|num)range", name):
        last, at = argument(source, at)
        return f"{text}–{_converted(last, depth)}{'' if name == 'numrange' else ' '}", at
    if name in ("footnote", "thanks"):
        return f" ({text.strip()})", at
    # The arguments of an unknown command are kept apart, as in \SI{5}{mM}.
    return _marked(text, _EMPHASIS.get(name, "")) + (" " if source.startswith("{", at) else ""), at


def _citation(name: str, arguments: str, depth: int) -> str:
    notes = [_inline(note, depth) for note in re.findall(r"\[([^\[\]]*)\]", arguments)]
    keys = ",".join(re.findall(r"\{([^{}]*)\}", re.sub(r"\[[^\[\]]*\]", "", arguments)))
    cited = [f"@{{{key.strip()}}}" for key in keys.split(",") if key.strip()]
    before, after = ["", "", *(note.replace("\\[", "(").replace("\\]", ")") for note in notes)][-2:]
    text = " ".join(filter(None, [before, "; ".join(cited)])) + (f", {after}" if after else "")
    return text if re.search(r"cite(?:t|alt|alp|author|talias)$|textcite", name, re.IGNORECASE) else f"[{text}]"


def _marked(text: str, mark: str) -> str:
    inside = text.strip()
    return text.replace(inside, f"{mark}{inside}{mark}") if inside and not inside.startswith("*") else text


def _escaped(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\1", text)


@cache
def symbol(name: str) -> str:
    """What a command without arguments stands for in Unicode, or nothing."""
    from pylatexenc.latex2text import get_default_latex_context_db

    text = getattr(get_default_latex_context_db().get_macro_spec(name), "simplify_repl", None)
    return text if isinstance(text, str) and "%" not in text else ""


def plain_text(source: str) -> str:
    """For a bibliography's fields."""
    return without_marks(_inline(source)) if re.search(r"[\\{$~]", source) else " ".join(source.split())


def without_marks(markdown: str) -> str:
    return re.sub(r"\\(\W)|[*$]|`` | ``", r"\1", markdown)
