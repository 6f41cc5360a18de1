import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkstand.core.paper.printed import printed_in


def only(text):
    [number] = printed_in(text, "\\" in text)
    return number


@pytest.mark.parametrize(
    ("text", "right", "wrong", "corrected"),
    [
        ("by 1.4 °C", 1.4449, 1.451, "by 1.5 °C"),
        ("of 12% here", 0.1236, 0.137, "of 14% here"),
        ("of 12.0 % here", 12.04, 13.66, "of 13.7 % here"),
        ("of 12\\% here", 0.12, 0.5, "of 50\\% here"),
        ("n = 12,345 cells", 12345, 1234567, "n = 1,234,567 cells"),
        ("$\\bar n = 1{,}200$", 1200.4, 999, "$\\bar n = 999$"),
        ("r = −0.30,", -0.304, -0.4, "r = −0.40,"),
        ("(p = .04)", 0.0449, 0.051, "(p = .05)"),
        ("at 1.2e-03 M", 0.00124, 0.00999, "at 1.0e-02 M"),
        ("at 1.2 × 10^-3^ M", 0.0012, 3.44e-5, "at 3.4 × 10^-5^ M"),
        ("at 1.2×10⁻³ M", 0.0012, 2e-12, "at 2.0×10⁻¹² M"),
        ("$1.2 \\times 10^{-3}$", 0.0012, 5600, "$5.6 \\times 10^{3}$"),
        ("$1.2\\times10^3$", 1200, 0.05, "$5.0\\times10^{-2}$"),
        ("(p < 0.001)", 0.0009, 0.0034, "(p = 0.003)"),
        ("$p \\leq 0.05$", 0.05, 0.07, "$p = 0.07$"),
        ("in > 90% of them", 0.95, 0.8, "in 80% of them"),
        ("Six plots", 6, 7, "Seven plots"),
        ("共30例", 30, 31, "共31例"),
    ],
)
def test_a_number_is_compared_and_corrected_as_it_is_printed(text, right, wrong, corrected):
    number = only(text)
    assert (number.agrees_with(right), number.agrees_with(wrong)) == (True, False)
    assert text[: number.span[0]] + number.corrected(wrong) + text[number.span[1] :] == corrected


def test_what_is_no_result_is_passed_over():
    text = "1. CD4 in Figure 2 [@a2019, p. 3] `x = 4` https://a.org/5 version 1.2.3, ranged 7-8."
    assert [number.text for number in printed_in(text, False)] == ["7", "8"]


@given(
    st.sampled_from(["x 1.40", "x 12%", "x 1,200", "x 1.2e-3", "x 3.0 × 10^4^", "x .05", "x six"]),
    st.floats(-1e15, 1e15).filter(lambda value: value == 0 or abs(value) > 1e-90),
)
def test_a_correction_is_always_verified(text, value):
    assert only(f"x {only(text).corrected(value)}").agrees_with(value)
