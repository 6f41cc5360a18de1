"""Reads a line of LaTeX as Markdown."""

import re
import unicodedata
from functools import cache

from inkstand.core.paper.added_words import added, is_chinese
from inkstand.core.paper.latex import MATH_ENVIRONMENTS
from inkstand.core.paper.spans import replace_spans
from inkstand.core.paper.tex import argument, optional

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
DEEPEST = 40
_IN_FORMULA = {"$": "", "\\$": "\\$", "\\\\": "\\\\ "}
_NO_DOLLAR_BEFORE = re.compile(r"[\d$]|\\\(")
_CITED_ONCE = re.compile(r"(?:\s*\[[^\[\]]*\]){0,2}\s*\{[^{}]*\}")
_CITED = re.compile(rf"(?:{_CITED_ONCE.pattern})+")
_NAMED_SIGNS = (
    "textless:< textgreater:> S:§ P:¶ nano:n micro:µ milli:m centi:c kilo:k mega:M giga:G meter:m metre:m gram:g "
    "kilogram:kg second:s minute:min hour:h liter:L litre:L mole:mol molar:M kelvin:K celsius:°C degreeCelsius:°C "
    "degree:° hertz:Hz volt:V watt:W joule:J newton:N pascal:Pa percent:% per:/ squared:² cubed:³"
)
_SIGNS = dict(pair.split(":") for pair in _NAMED_SIGNS.split())


def lead(words: str, text: str) -> str:
    """In the language of the `text` that it leads, since a Chinese paper often has an English abstract too."""
    return f"**{added(words, is_chinese(text))}** "


def inline(source: str, depth: int = 0) -> str:
    text = _with_dollars(_converted(source, depth))
    return re.sub(r"^(?=[-+] )|(?<=^\d)(?=\. )", r"\\", " ".join(text.split()))


def _formula(tex: str) -> str:
    tex = " ".join(re.sub(r"\\[\\\s$]|\$", lambda found: _IN_FORMULA.get(found[0], "~"), tex).split())
    return f"\\({tex}\\)" if tex else ""


def _with_dollars(text: str) -> str:
    """As most authors write a formula, except where Markdown's dollar would not close it."""
    if "\\(" not in text:
        return text
    return replace_spans(
        text,
        ("code", "math"),
        lambda span: (
            f"${span.text[2:-2]}$"
            if span.text.startswith("\\(") and not _NO_DOLLAR_BEFORE.match(text, span.end)
            else span.text
        ),
    )


def _converted(source: str, depth: int) -> str:
    parts: list[str] = []
    at = 0
    while token := _TOKEN.match(source, at):
        at = token.end()
        if token["math"]:
            parts.append(_formula(re.sub(r"^(?:\$\$?|\\[(\[])|(?:\$|\\[)\]])$", "", token[0])))
        elif token["mark"]:
            parts.append(f"`` {token['code']} ``")
        elif depth > DEEPEST:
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
        return f"[{inline(words, depth)}]({inside.strip().replace(' ', '%20')})", at
    if name in ("begin", "end"):
        at = optional(source, at)[1]
        return " ", argument(source, at)[1] if (name, inside) == ("begin", "tabular") else at
    if name in ("url", "texttt", "code", "path"):
        return "`` " + re.sub(r"[\\{}`]", "", inside) + " ``", at
    if name == "ensuremath":
        return _formula(inside), at
    if name == "includegraphics":
        return f"![]({inside.strip()})", at
    text = _converted(inside, depth)
    if name in ("textsuperscript", "textsubscript"):
        return "<{0}>{1}</{0}>".format(name[4:7], text), at
    if name == "keywords":
        return lead("Keywords:", text) + text, at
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
    notes = [inline(note, depth) for note in re.findall(r"\[([^\[\]]*)\]", arguments)]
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
    return without_marks(inline(source)) if re.search(r"[\\{$~]", source) else " ".join(source.split())


def without_marks(markdown: str) -> str:
    return re.sub(r"\\[()]|\\(\W)|[*$]|`` | ``", r"\1", markdown)
