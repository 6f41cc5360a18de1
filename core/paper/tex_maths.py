"""What the commands of a TeX formula stand for, whether the terminal shows it or Word."""

import re

TOKEN = r"\\[A-Za-z]+|\\.|\s+|."
LINES = "equation|align(?:ed)?|gather(?:ed)?|multline|eqnarray|split|displaymath|subequations"
"""The environments that only stack lines."""
FUNCTION = re.compile(
    r"(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|det|dim|ker|deg|arg|gcd|Pr|lim|max|min|sup|inf"
)
FRACTION = re.compile(r"(?:[dt]|nice)?frac")
SIZING = re.compile(r"[!/]|[bB]igg?[lrm]?|(?:display|text|script)style|(?:no)?limits|nonumber|notag|middle")
ACCENTS = {
    **dict.fromkeys(("hat", "widehat"), "\u0302"),
    **dict.fromkeys(("tilde", "widetilde"), "\u0303"),
    **dict.fromkeys(("bar", "overline"), "\u0304"),
    **{"dot": "\u0307", "ddot": "\u0308", "vec": "\u20d7"},
}
_SIGNS = {
    **{sign: sign for sign in "{}%&#$_"},
    **{"|": "‖", "quad": "\u2003", "qquad": "\u2003\u2003", "prime": "′", "ne": "≠", "gets": "←", "ddagger": "‡"},
}


def sign(name: str) -> str:
    """For a command without arguments, named without its backslash. Empty if it is not known."""
    from inkstand.core.paper.latex_inline import symbol

    return _SIGNS.get(name) or symbol(name)
