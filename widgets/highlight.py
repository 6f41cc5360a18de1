"""Colours source code with the theme's own inks."""

from inkstand.themes.inks import Inks
from inkstand.widgets.lines import Run


def highlight(code: str, language: str, inks: Inks) -> list[Run]:
    from pygments import token
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return [(code, inks.text)]
    styles = {
        token.Comment: inks.muted,
        token.Keyword: inks.primary,
        token.String: inks.success,
        token.Number: inks.accent,
        token.Name.Function: inks.code,
        token.Name.Builtin: inks.code,
    }
    return [
        (text, next((style for family, style in styles.items() if family in kind.split()), inks.text))
        for kind, text in lexer.get_tokens(code)
    ]
