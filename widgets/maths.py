"""Simple TeX maths as Unicode. What has no plain equivalent stays as source."""

import re
import unicodedata
from collections import deque
from functools import cache, lru_cache

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)
_WRAPPERS = re.compile(
    r"\\(?:begin|end)\{(?:equation|align|aligned|gather|multline|eqnarray|split|displaymath)\*?\}"
    r"|\\label\{[^{}]*\}|\(\\#[^()]*\)|\\nonumber|\\notag|\$\$\s*\{#[^{}]*\}|(?<!\\)\$|(?<!\\)\\[][()]"
)
SUPERSCRIPT = dict(
    zip("0123456789+-−=()abcdefghijklmnoprstuvwxyzT⊤′*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀᵀ′*", strict=True)
) | {"∘": "°"}
# Unicode has a few more lowered letters, but common terminal fonts lack them.
SUBSCRIPT = dict(zip("0123456789+-−=()ijruvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ᵢⱼᵣᵤᵥₓ", strict=True))
_ACCENTS = {
    "hat": "\u0302",
    "widehat": "\u0302",
    "bar": "\u0304",
    "overline": "\u0304",
    "tilde": "\u0303",
    "dot": "\u0307",
}
_FONT = re.compile(r"math(?:bf|rm|sf|it|tt|cal|scr)|text(?:bf|rm|it|sf|tt)?|boldsymbol|bm|operatorname|mbox")
_SIZING = re.compile(r"left|right|[bB]igg?[lr]?|displaystyle|limits|rm|!")
_SYMBOLS = {
    "\\": "\n",
    ",": " ",
    ";": " ",
    " ": " ",
    "quad": "  ",
    "qquad": "    ",
    "|": "‖",
    "mid": "|",
    "top": "⊤",
    "ne": "≠",
}
_DEEPEST = 30


@lru_cache(maxsize=4096)
def to_unicode(tex: str) -> str:
    tokens = deque(_TOKEN.findall(_WRAPPERS.sub("", tex).strip()))
    text = ""
    while tokens:
        text += _item(tokens, 0)
    return "\n".join(line.strip() for line in text.split("\n") if line.strip())


def scripted(text: str, table: dict[str, str], mark: str) -> str:
    """Raised or lowered if Unicode has every character, else spelled out with `mark`."""
    bare = text.replace(" ", "")
    if all(character in table for character in bare):
        return "".join(table[character] for character in bare)
    return mark + (text if len(text) == 1 or re.fullmatch(r"\([^()]*\)", text) else f"({text})")


def _item(tokens: deque[str], depth: int) -> str:
    token = tokens.popleft()
    if depth > _DEEPEST:
        return token
    if token == "{":
        text = ""
        while tokens and tokens[0] != "}":
            text += _item(tokens, depth + 1)
        if tokens:
            tokens.popleft()
        return text
    if token in ("^", "_"):
        return scripted(_argument(tokens, depth), SUPERSCRIPT if token == "^" else SUBSCRIPT, token)
    if token.startswith("\\") and len(token) > 1:
        return _command(token[1:], tokens, depth)
    return " " if token.isspace() or token in "&~" else token


def _argument(tokens: deque[str], depth: int) -> str:
    while tokens and tokens[0].isspace():
        tokens.popleft()
    return _item(tokens, depth + 1).strip() if tokens else ""


def _command(name: str, tokens: deque[str], depth: int) -> str:
    if name in ("frac", "dfrac", "tfrac"):
        return f"{_grouped(_argument(tokens, depth))}/{_grouped(_argument(tokens, depth))}"
    if name == "sqrt" and tokens and tokens[0] != "[":
        return "√" + _grouped(_argument(tokens, depth))
    if name in _ACCENTS:
        base = _argument(tokens, depth)
        return unicodedata.normalize("NFC", base + _ACCENTS[name]) if len(base) == 1 else f"{name}({base})"
    if name == "mathbb":
        letter = _argument(tokens, depth)
        return dict(zip("RNZQC", "ℝℕℤℚℂ", strict=True)).get(letter, letter)
    if _FONT.fullmatch(name) or _SIZING.fullmatch(name):
        return ""
    if symbol := _SYMBOLS.get(name) or (_symbol(name) if name.isalpha() else name):
        return symbol
    text = f"\\{name}"
    while tokens and tokens[0] == "{":
        text += "{" + _item(tokens, depth + 1) + "}"
    return text


def _grouped(text: str) -> str:
    return text if len(text) == 1 or re.fullmatch(r"[0-9.]+|.[²³]", text) else f"({text})"


@cache
def _symbol(name: str) -> str:
    from pylatexenc.latex2text import get_default_latex_context_db

    spec = get_default_latex_context_db().get_macro_spec(name)
    text = getattr(spec, "simplify_repl", None)
    return text if isinstance(text, str) and "%" not in text else ""
