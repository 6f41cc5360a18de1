"""Marks user-facing text for gettext."""

from gettext import NullTranslations

_catalogue = NullTranslations()


def _(message: str, /, **values: object) -> str:
    """Translate `message`, then fill in its `{named}` fields."""
    text = _catalogue.gettext(message)
    return text.format(**values) if values else text


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Like `_`, for a message that depends on `{count}`."""
    return _catalogue.ngettext(singular, plural, count).format(count=count, **values)
