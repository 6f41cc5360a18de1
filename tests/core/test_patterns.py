"""Before Python 3.11.5, as on Debian 12, `(?:…)*+` matches too much. `(?>…)*+` means the same, and works."""

import ast
import re
from pathlib import Path

import pytest

_PART = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?P<open>\((?:\?>)?)|(?P<close>\)(?P<possessive>[*+?]\+)?)")


def unsound_groups(source):
    for node in ast.walk(ast.parse(source)):
        parts = [part for part in getattr(node, "values", [node]) if isinstance(part, ast.Constant)]
        if isinstance(node, ast.JoinedStr | ast.Constant) and all(isinstance(part.value, str) for part in parts):
            openers = []
            for found in _PART.finditer("x".join(part.value for part in parts)):
                if found["open"]:
                    openers.append(found["open"])
                elif found["close"] and openers and openers.pop() != "(?>" and found["possessive"]:
                    yield node.lineno


@pytest.mark.parametrize(
    ("pattern", "is_sound"), [("(?:a[)]|{b})*+", False), ("(?>a(?:b))++", True), (r"\(a\)++", True)]
)
def test_an_unsound_group_is_recognised(pattern, is_sound):
    assert any(unsound_groups(f'rf"{pattern}"')) != is_sound


def test_every_possessive_group_is_atomic():
    root = Path(__file__).parents[2]
    files = [file for folder in ("app", "core", "screens", "widgets") for file in (root / folder).rglob("*.py")]
    sources = {file.relative_to(root): text for file in files if re.search(r"\)[*+?]\+", text := file.read_text())}
    assert sources and not [f"{name}:{line}" for name, text in sources.items() for line in unsound_groups(text)]
