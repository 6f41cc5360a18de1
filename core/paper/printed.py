"""Numbers as a paper prints them: reading one, comparing it with a value, and writing a value the same way."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from inkstand.core.base.text import CJK
from inkstand.core.paper.cross_references import SPELLED_OUT
from inkstand.core.paper.spans import blank_out

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-")
_NUMBER = re.compile(
    r"(?:(?P<bound>\\?[<>]=?|[≤≥]|\\[lg](?:eq?|t)(?![a-z])|&[lg]t;)(?P<space>[\s~$]*))?"
    rf"(?<![^\W{CJK}])(?<![.^\\])(?P<figure>(?P<sign>(?<![-\d%)])[-−+]|\$-\$)?"
    r"(?:(?P<whole>[0-9]{1,3}(?P<group>,|\{,\}|\\,|\u202f|\u2009)[0-9]{3}(?:(?P=group)[0-9]{3})*(?![0-9])|[0-9]{1,30})|(?=\.[0-9]))"
    r"(?:\.(?P<decimals>[0-9]{1,30}))?"
    r"(?:(?P<times>[eE]|\s*(?:[×x·]|\\times|\\cdot)\s*10(?:\^\{?|<sup>|(?=[⁻⁰¹²³⁴-⁹])))"
    r"(?P<power>[-−+]?[0-9]{1,3}|⁻?[⁰¹²³⁴-⁹]{1,3})(?P<close>(?<=[0-9])(?:\^|</sup>))?)?"
    rf"|(?P<word>(?i:{'|'.join(_WORDS[2:])}))\b)(?![0-9]|\.[0-9])"
    r"(?P<percent>(?:\s|~|\\,|\$)?(?:\\?%|per ?cent\b))?"
)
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
        """To the printed precision. A percentage may be given as 12 or as 0.12."""
        candidates = [Decimal(repr(value)) * scale for scale in ((1, 100) if self.match["percent"] else (1,))]
        if bound := self.match["bound"]:
            below, strict = bool(re.search("[<≤]|l", bound)), not re.search("[=≤≥]|[lg]e", bound)
            # Against a bound a fraction would pass either way, so a value up to 1 is taken as one.
            compared = candidates[-1] if abs(value) <= 1 else candidates[0]
            return not strict if compared == self._value else (compared < self._value) == below
        half = Decimal(5).scaleb(self._power - len(self.match["decimals"] or "") - 1)
        return any(abs(candidate - self._value) <= half for candidate in candidates)

    def corrected(self, value: float) -> str:
        """`value` as the author would have printed it here. A bound that fails becomes the value itself."""
        found, exact = self.match, Decimal(repr(value))
        if (
            found["percent"]
            and value
            and abs(value) <= 1
            and (found["bound"] or _distance(value * 100, self._value) < _distance(value, self._value))
        ):
            exact *= 100
        lead = ""
        if found["bound"]:
            is_relation = re.search(
                r"(?:(?<![^\W_])[^\W\d_]|-value|\})[*_]?[\s$~]*$", found.string[: found.start()][-12:]
            )
            lead = f"={found['space']}" if is_relation else found["space"].strip(" ~\n")
        return lead + self._figure(exact) + (found["percent"] or "")

    @property
    def _power(self) -> int:
        return int((self.match["power"] or "0").translate(_LOWERED))

    @property
    def _value(self) -> Decimal:
        found = self.match
        if found["word"]:
            return Decimal(_WORDS.index(found["word"].lower()))
        sign = "-" if found["sign"] not in (None, "+") else ""
        return Decimal(f"{sign}{re.sub('[^0-9]', '', found['whole'] or '0')}.{found['decimals'] or 0}e{self._power}")

    def _figure(self, exact: Decimal) -> str:
        found = self.match
        if found["word"] and exact == exact.to_integral_value() and 2 <= exact < len(_WORDS):
            return _WORDS[int(exact)].capitalize() if found["word"][0].isupper() else _WORDS[int(exact)]
        step = Decimal(1).scaleb(-len(found["decimals"] or ""))
        power = exact.adjusted() if found["power"] and exact else 0
        rounded = exact.scaleb(-power).quantize(step, ROUND_HALF_UP, _WIDE)
        if found["power"] and abs(rounded) >= 10:
            power, rounded = power + 1, (rounded / 10).quantize(step)
        digits = f"{abs(rounded):,f}".replace(",", found["group"] or "")
        digits = digits if found["whole"] or found["word"] else digits.removeprefix("0")
        minus = found["sign"] if found["sign"] not in (None, "+") else "-"
        sign = minus if rounded < 0 else "+" if found["sign"] == "+" else ""
        if not found["power"]:
            return sign + digits
        written = found["power"]
        exponent = f"{power:{'+' if written[0] == '+' else ''}0{len(written) if re.match('[-+]?0', written) else 1}d}"
        exponent = (
            exponent.translate(_RAISED)
            if not written[-1].isascii()
            else exponent.replace("-", "−" if "−" in written else "-")
        )
        bare = found["times"].endswith("^") and not found["close"] and len(exponent) > 1
        return sign + digits + found["times"] + (f"{{{exponent}}}" if bare else exponent) + (found["close"] or "")


def _distance(value: float, printed: Decimal) -> float:
    return abs(math.log(abs(value) / (abs(float(printed)) or 1)))


@lru_cache(maxsize=16384)
def printed_in(text: str, latex: bool) -> tuple[Printed, ...]:
    """Not those in citations, references, addresses or code."""
    prose = blank_out(text, _NOT_RESULTS, latex=latex)
    for other in (SPELLED_OUT, _LATEX_OPTIONS, _LIST_NUMBER):
        prose = other.sub(lambda found: " " * len(found[0]), prose)
    starts = [found.start() for found in _NUMBER.finditer(prose)]
    return tuple(Printed(found) for start in starts if (found := _NUMBER.match(text, start)))
