"""A binding for tests."""

from inkstand.core.bindings.records import Binding

SOURCE = '''import re

calls = []


def clean(s: str) -> str:
    """Collapse whitespace.

    >>> clean(' a  b ')
    'a b'
    """
    calls.append(s)
    return re.sub(r"\\s+", " ", s).strip()
'''
DRAFT = {"name": "text_tools", "purpose": "Tidy text.", "source": SOURCE, "tests": "assert clean('') == ''"}


def text_tools(**changes):
    return Binding(**DRAFT | {"enabled": True} | changes)
