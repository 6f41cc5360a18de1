import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkstand.core.base.align import align
from inkstand.core.base.diff import keep_changes, word_diff

texts = st.lists(st.sampled_from(["a", "bb", "1.5", " ", " ", "\n", "\n\n", "\r\n", "，", "中", "文", "."])).map(
    "".join
)


def changes(old, new):
    return [piece[:2] for piece in word_diff(old, new) if piece.changed]


@settings(max_examples=500)
@given(texts, texts)
def test_pieces_join_up_to_both_texts(old, new):
    pieces = word_diff(old, new)
    assert "".join(piece.old for piece in pieces) == old
    assert keep_changes(pieces, ()) == new
    assert keep_changes(pieces, range(len(pieces))).split() == old.split()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("the big red cat sat", "the small dog sat", [("big red cat", "small dog")]),
        ("one two\nthree", "one\ntwo three", []),
        ("a b", "a very b", [("", "very ")]),
        ("共30例患者", "共50例病人", [("30", "50"), ("患者", "病人")]),
        ("p = 0.05.", "p = 0.01.", [("0.05", "0.01")]),
        ("end .", "end.", [(" ", "")]),
        ("One. Two.", "One.\n\nTwo.", [(" ", "\n\n")]),
    ],
)
def test_changes_are_by_word(old, new, expected):
    assert changes(old, new) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("abc", "cab", {0: 1, 1: 2, 2: 0}),
        ("xax", "xbx", {0: 0, 2: 2}),
        ("axxb", "axb", {0: 0, 3: 2}),
        ("axbx", "abx", {0: 0, 2: 1, 3: 2}),
        ("ax", "axx", {0: 0}),
    ],
)
def test_twins_are_followed_only_where_there_is_no_doubt(old, new, expected):
    assert align(list(old), list(new)) == expected


def test_an_edited_item_is_followed_unless_it_has_a_lookalike():
    old = ["the cells grew fast in warm air", "nothing alike"]
    assert align(old, ["new", "the cells grew slowly in warm air"], edited=True) == {0: 1}
    assert align(old, ["the cells grew well in warm air", "the cells grew slowly in warm air"], edited=True) == {}


@given(st.lists(st.sampled_from("abcdef")), st.lists(st.sampled_from("abcdef")))
def test_matches_are_equal_and_one_to_one(old, new):
    matches = align(old, new)
    assert all(old[a] == new[b] for a, b in matches.items())
    assert len(set(matches.values())) == len(matches)
    assert align(old, old) == {at: at for at in range(len(old))}
