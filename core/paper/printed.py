"""Numbers as a paper prints them: reading one, comparing it with a value, and writing a value the same way."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from inkstand.core.base.text import CJK
from inkstand.core.paper.cross_references import SPELLED_OUT
from inkstand.core.paper.spans import blank_out

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-")
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "万": 4, "亿": 8}
_BOUND = (
    r"\$(?:[<>]|\\[lg]eq?)\$|\\?[<>＜＞]=?|[≤≥⩽⩾]|&[lg]t;"
    r"|\\(?:[lg](?:eq?(?:slant)?|t)|textless|textgreater)(?![a-z])(?:\{\})?"
)
_AFTER_COMMAND = "|".join(
    rf"(?<=\\{name})" for name in ("pm", "sim", "approx", "le", "leq", "leqslant", "lt", "ge", "geq", "geqslant", "gt")
)
_SIGN = r"(?<=[$=(])[-−] |(?<![-–\d%)])(?:--|[-−–+])|\$-\$|\\textminus(?: |\{\})?"
_GROUP = r",|\{,\}|\\,|[\u00a0\u202f\u2009]| (?=0)"
_RAISING = r"(?:\^\{?|<sup>|(?=[⁻⁰¹²³⁴-⁹]))"
_NUMBER = re.compile(
    rf"(?:(?P<bound>{_BOUND})(?P<space>[\s~$]*))?"
    rf"(?:(?<![^\W{CJK}])|{_AFTER_COMMAND})(?<![.^\\])(?P<figure>(?P<sign>{_SIGN})?"
    rf"(?:(?P<bare>)(?=10{_RAISING}[-−+⁻]?[0-9⁰¹²³⁴-⁹])"
    rf"|(?P<whole>[0-9]{{1,3}}(?P<group>{_GROUP})[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*(?![0-9])|[0-9]{{1,30}})|(?=\.[0-9]))"
    r"(?:\.(?P<decimals>[0-9]{1,30}))?"
    rf"(?:(?P<times>[eE]|(?(bare)|\s*(?:[×x·]|\\times|\\cdot)\s*)10{_RAISING})"
    r"(?P<power>[-−+]?[0-9]{1,3}|⁻?[⁰¹²³⁴-⁹]{1,3})(?P<close>(?<=[0-9])(?:\^|</sup>))?)?"
    rf"|(?<!ty-)(?P<word>(?i:{'|'.join(_WORDS[2:])}))\b(?![ -](?:hundred|dozen|third|quarter|fifth)))"
    r"(?![0-9]|\.[0-9]|\^\{?-?[0-9])"
    rf"(?P<unit>(?:\s|~|\\,|\$)?(?:(?P<percent>\\?%|％|per ?cent\b)|(?P<scale>{'|'.join(_SCALES)})(?![a-z])))?"
)
_PERCENT_AHEAD = re.compile(r"\}\{\\percent|\s*(?:[-–]+|to|±|\\pm)\s*[0-9.]+\$?\s?\\?[%％]")
_RELATION = re.compile(rf"(?:(?<![^\W_{CJK}])[^\W\d_{CJK}]|-value|[pP]值|\}})[*_]?[\s$~]*$")
_MOST_ADDED_DECIMALS = 6
_NOT_RESULTS = ("comment", "code", "reference", "citation", "attributes", "footnote", "target", "url")
_LATEX_OPTIONS = re.compile(
    r"\\(?:label|includegraphics|[hv]space|multicolumn|begin|url)\*?(?:\[[^\]]*\])?(?:\{[^{}]*\})*"
)
_LIST_NUMBER = re.compile(r"^\s*\d+[.)](?= )", re.MULTILINE)
_WIDE = Context(prec=400)


class Printed:
    def __init__(self, match: re.Match[str]) -> None:
        self.match = match

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Printed) and (self.span, self.text) == (other.span, other.text)

    def __hash__(self) -> int:
        return hash((self.span, self.text))

    @property
    def span(self) -> tuple[int, int]:
        return self.match.span()

    @property
    def text(self) -> str:
        return self.match[0]

    def agrees_with(self, value: float) -> bool:
        """To the printed precision. 12% may be given as 12 or 0.12, and 1.2 million as 1.2 or 1200000."""
        if self.match["bound"]:
            return self._keeps_bound(self._in_printed_unit(value))
        half = Decimal(5).scaleb(self._power - len(self.match["decimals"] or "") - 1)
        return any(abs(reading - self._value) <= half for reading in self._readings(value))

    def corrected(self, value: float) -> str:
        """`value` as the author would have printed it here. A bound that fails becomes the value itself."""
        found, lead = self.match, ""
        if found["bound"] and _RELATION.search(found.string[: found.start()][-12:]):
            lead = ("$=$" if found["bound"][0] == "$" else "=") + found["space"]
        elif found["bound"]:
            lead = found["space"].strip(" ~\n")
        return lead + self._figure(self._in_printed_unit(value)) + (found["unit"] or "")

    @property
    def _is_percentage(self) -> bool:
        return bool(self.match["percent"] or _PERCENT_AHEAD.match(self.match.string, self.match.end()))

    def _readings(self, value: float) -> list[Decimal]:
        shift = 2 if self._is_percentage else -_SCALES.get(self.match["scale"], 0)
        return [Decimal(repr(value)), Decimal(repr(value)).scaleb(shift)]

    def _in_printed_unit(self, value: float) -> Decimal:
        plain, scaled = self._readings(value)
        # Against a bound a fraction would pass either way, so a value up to 1 is taken as one.
        if self.match["bound"] and self._is_percentage:
            return scaled if abs(value) <= 1 else plain
        return min(plain, scaled, key=lambda reading: _distance(reading, self._value))

    def _keeps_bound(self, compared: Decimal) -> bool:
        bound = self.match["bound"]
        below, strict = re.search(r"[<＜≤⩽]|[\\&]l|less", bound), not re.search(r"[=≤≥⩽⩾]|\\[lg]e", bound)
        return not strict if compared == self._value else (compared < self._value) == bool(below)

    def _places(self, exact: Decimal) -> int:
        """The author's decimals, or more where those would show nothing, or the very bound that failed."""
        found, places = self.match, len(self.match["decimals"] or "")
        hiding = {Decimal(0), *([self._value] if found["bound"] else [])} - {exact}
        if found["power"] or not (places or found["bound"]):
            return places
        tried = range(places, places + _MOST_ADDED_DECIMALS)
        return next((count for count in tried if _rounded(exact, count) not in hiding), places)

    @property
    def _power(self) -> int:
        return int((self.match["power"] or "0").translate(_LOWERED))

    @property
    def _value(self) -> Decimal:
        found = self.match
        if found["word"]:
            return Decimal(_WORDS.index(found["word"].lower()))
        sign = "-" if found["sign"] not in (None, "+") else ""
        whole = re.sub("[^0-9]", "", found["whole"] or ("0" if found["bare"] is None else "1"))
        return Decimal(f"{sign}{whole}.{found['decimals'] or 0}e{self._power}")

    def _figure(self, exact: Decimal) -> str:
        found = self.match
        if found["word"] and exact == exact.to_integral_value() and 2 <= exact < len(_WORDS):
            return _WORDS[int(exact)].capitalize() if found["word"][0].isupper() else _WORDS[int(exact)]
        places, power = self._places(exact), exact.adjusted() if found["power"] and exact else 0
        rounded = _rounded(exact.scaleb(-power), places)
        if found["power"] and abs(rounded) >= 10:
            power, rounded = power + 1, _rounded(rounded / 10, places)
        digits = f"{abs(rounded):,f}".replace(",", found["group"] or "")
        if found["bare"] is not None:
            is_tex = "^" in found["times"] and not found["close"]
            digits = "" if digits == "1" else digits + ("\\times" if is_tex else "×")
        elif not (found["whole"] or found["word"]):
            digits = digits.removeprefix("0")
        minus = found["sign"] if found["sign"] not in (None, "+") else "-"
        sign = minus if rounded < 0 else "+" if found["sign"] == "+" else ""
        if not found["power"]:
            return sign + digits
        written = found["power"]
        width = len(written.lstrip("-−+")) if re.match("[-−+]?0", written) else 1
        exponent = ("-" if power < 0 else "+" * (written[0] == "+")) + f"{abs(power):0{width}d}"
        exponent = (
            exponent.translate(_RAISED)
            if not written[-1].isascii()
            else exponent.replace("-", "−" if "−" in written else "-")
        )
        bare = found["times"].endswith("^") and not found["close"] and len(exponent) > 1
        return sign + digits + found["times"] + (f"{{{exponent}}}" if bare else exponent) + (found["close"] or "")


def _rounded(exact: Decimal, places: int) -> Decimal:
    return exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, _WIDE)


def _distance(reading: Decimal, printed: Decimal) -> Decimal:
    return abs((abs(reading) / (abs(printed) or 1)).ln())


@lru_cache(maxsize=16384)
def printed_in(text: str, latex: bool) -> tuple[Printed, ...]:
    """Not those in citations, references, addresses or code."""
    prose = blank_out(text, _NOT_RESULTS, latex=latex)
    for other in (SPELLED_OUT, _LATEX_OPTIONS, _LIST_NUMBER):
        prose = other.sub(lambda found: " " * len(found[0]), prose)
    starts = [found.start() for found in _NUMBER.finditer(prose)]
    return tuple(Printed(found) for start in starts if (found := _NUMBER.match(text, start)))
