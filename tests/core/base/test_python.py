import warnings

import pytest

from inkstand.core.base.python import parse_python


@pytest.mark.parametrize("source", ["a\0", "'\ud800'", "-" * 100_000 + "1", "a" + ".b" * 100_000, "return"], ids=len)
def test_whatever_is_wrong_is_a_syntax_error_with_a_reason(source):
    with pytest.raises(SyntaxError, match=r"\w"):
        parse_python(source, as_module=True)


def test_a_cell_may_return_and_nothing_warns():
    with warnings.catch_warnings(action="error"):
        assert len(parse_python(r"await f('\d'); return").body) == 2
        assert parse_python(r"'\d' is 1", as_module=True).body
