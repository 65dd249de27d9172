"""What a cell's text is, judged by its shape: the text with every digit turned into 9.

Millions of cells share a few dozen shapes, so each can be given a careful look.
"""

import re
from dataclasses import dataclass, replace
from enum import IntEnum

from nsom_engine.data.dates import MONTHS, looks_like_date
from nsom_engine.data.period_labels import is_week_or_half, undecorated
from nsom_engine.reading.options import EDITION

TO_SHAPE = bytes.maketrans(b"012345678", b"999999999")


class Kind(IntEnum):
    EMPTY = 0
    MARKER = 1
    """A word for a gap, such as n/a."""
    NUMBER = 2
    DATE = 3
    TEXT = 4


@dataclass(frozen=True)
class Shape:
    kind: Kind
    prefix: str = ""
    """Everything before the digits: padding, sign, bracket, currency."""
    digits: str = ""
    suffix: str = ""
    mark: str = ""
    """The decimal mark that the digits show or imply; empty for a plain whole number."""
    grouping: str = ""
    doubtful: bool = False
    """Like 1,234, where the mark may separate thousands instead."""
    unit: str = ""
    """Of text like "12 kg", which is a number only if its whole column has that unit."""
    tag: str = ""
    """A flag, the M of 1.7M, "-" for a padded dash or "<" for a limit. Its column decides."""
    power: int = 0
    """Of ten, once the tag is known to stand for one."""

    @property
    def is_flagged(self) -> bool:
        return not self.power and bool(_FLAG.fullmatch(self.tag))

    @property
    def is_zero_dash(self) -> bool:
        return self.kind is Kind.NUMBER and self.tag == "-"

    @property
    def negative(self) -> bool:
        around = self.prefix + self.suffix.replace(self.tag, "")
        return any(sign in around for sign in MINUS_SIGNS + "(")

    @property
    def percent(self) -> bool:
        return "%" in self.suffix

    @property
    def decimals(self) -> int:
        if not self.mark:
            return 0
        return len(self.digits.lower().partition("e")[0].partition(self.mark)[2])


EMPTY, MARKER, DATE, TEXT = map(Shape, (Kind.EMPTY, Kind.MARKER, Kind.DATE, Kind.TEXT))
STORED = Shape(Kind.NUMBER)
"""A number that the file holds as a number, and not as text."""

MINUS_SIGNS = "-−–\u2010\u2011\u2012"

ALWAYS_MISSING = re.compile(r"(?i)\?|n/a|nan|#[a-z/_]+[09]?[!?]?|#n/?a[ _].*|#{3,}|err:\d{3}")
"""Markers that are never a name or a category, so are gaps in a text column too."""

_MARKER = re.compile(
    ALWAYS_MISSING.pattern + r"|n\.?\s?a\.?|n/?[dm]|n\.[dm]\.?|k\.\s?a\.|null|none|nil|nat|<na>"
    r"|missing|not available|no data|\\n|-nan|\.{1,3}|…|:|\*+|\?+|[$€£]?\s*[-−–—]{1,3}\s*[$€£%]?"
)
_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₽₩₺₪]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|HKD|SGD|SEK|NOK|DKK"
    r"|Rs\.?|kr\.?|zł)"
)
_SIGN = f"[{MINUS_SIGNS}+]"
_NUMBER = re.compile(
    rf"(\s*'?(?:{_CURRENCY}\s*)?(?:(?:{_SIGN}|\()\s*)?(?:{_CURRENCY}\s*)?)"
    r"((?:9(?:[9.,'’ \xa0\u202f\u2009]*9)?\.?|[.,]9+)(?:[eE][-+]?9{1,3})?)"
    rf"(\s*\)?\s*(?:%|{_CURRENCY}|(?P<unit>bps?|x|(?<=\s)[A-Za-z]{{1,3}}))?\s*[-)]?\s*)"
)
_UNGROUPED = re.compile(r"9*([.,]?)9*")
# Groups of two before the last are the Indian lakh and crore.
_GROUPED = re.compile(r"9{1,3}([.,'’ \xa0\u202f\u2009])(?:9{2,3}\1)*999(?:(?!\1)([.,])9+)?")
_DOUBTFUL = re.compile(r"9{1,3}[.,]999")
_INFINITE = re.compile(rf"(\s*{_SIGN}?)([Ii]nf(?:inity)?)(\s*)")
_LONGEST = 60

POWERS = {
    **dict.fromkeys(("K", "k"), 3),
    **dict.fromkeys(("M", "m", "mn", "Mn", "MM", "mln", "Mio"), 6),
    **dict.fromkeys(("B", "b", "bn", "Bn", "bln", "Mrd"), 9),
    **dict.fromkeys(("T", "tn", "Tn", "trn"), 12),
}
# The letters are Eurostat's: break, confidential, definition differs, estimated, and so on.
_FLAG = re.compile(r"[bcdefinprsuvz]{1,3}|[EPR]|[*†‡#]{1,3}|[¹²³⁴⁵⁶⁷⁸⁹]|\([A-Za-z]\)|\[\w\w?\]")
_TAGGED = re.compile(rf"(.*9[%)]?)(\s?)({'|'.join(POWERS)}|{_FLAG.pattern})(\)?\s*)")
_FLAGGED_MARKER = re.compile(r":\s?@?[A-Za-z]{1,3}|\[[cxz]\]|\((?:NA|[DSX])\)")
_LIMIT = re.compile(r"(?i)[<>≤≥]=?\s*(?:9*[.,]?9+|lo[dqr]|m?dl)|bdl")
_PADDED_DASH = re.compile(rf" - {{1,3}}|-   |\s*{_CURRENCY}\s*-\s*|\s*-\s+{_CURRENCY}\s*")


def classify(shape: str, edition: int = EDITION) -> Shape:
    found, bare = _by_shape_alone(shape), shape.strip()
    if edition < 2 or len(bare) > _LONGEST:
        return found
    if _PADDED_DASH.fullmatch(shape):
        return Shape(found.kind, prefix=shape, tag="-") if found is MARKER else found
    if found.kind is not Kind.TEXT:
        return found
    if _FLAGGED_MARKER.fullmatch(bare):
        return MARKER
    if _LIMIT.fullmatch(bare):
        return Shape(Kind.TEXT, tag="<")
    if "9" not in bare:
        return found
    if is_week_or_half(period := undecorated(bare)) or (
        period != bare and _by_shape_alone(period) is DATE
    ):
        return DATE
    return _as_tagged(shape, found.unit) or found


def _as_tagged(shape: str, unit: str) -> Shape | None:
    if not (match := _TAGGED.fullmatch(shape)):
        return None
    figure, space, tag, end = match.groups()
    number = _as_number(figure + end)
    if number is None or number.unit:
        return None
    # 12b is a house and 3rd a place, so a letter that touches a whole number is no flag.
    if tag.isalpha() and (tag == "b" or tag not in POWERS) and not (space or number.mark):
        return None
    suffix = shape[len(number.prefix + number.digits) :]
    return replace(number, kind=Kind.TEXT, suffix=suffix, unit=unit, tag=tag)


def _by_shape_alone(shape: str) -> Shape:
    bare = shape.strip()
    if not bare:
        return EMPTY
    if _MARKER.fullmatch(bare):
        return MARKER
    if infinite := _INFINITE.fullmatch(shape):
        return Shape(Kind.NUMBER, infinite[1], infinite[2], infinite[3])
    if "9" not in bare or len(bare) > _LONGEST:
        return TEXT
    return _as_number(shape) or (DATE if looks_like_date(bare) or _is_quarter(bare) else TEXT)


def _is_quarter(shape: str) -> bool:
    return looks_like_date(re.sub(r"(?i)(?<=[qt])9(?!9)|(?<!9)9(?=[qt])", "1", shape))


def _as_number(shape: str) -> Shape | None:
    match = _NUMBER.fullmatch(shape)
    if match is None:
        return None
    prefix, digits, suffix, unit = match.groups("")
    signs = sum(letter in MINUS_SIGNS + "+(" for letter in prefix + suffix)
    if signs > 1 or prefix.count("(") != suffix.count(")") or unit.lower() in MONTHS:
        return None
    mantissa = digits.lower().partition("e")[0]
    if plain := _UNGROUPED.fullmatch(mantissa):
        mark, grouping = plain[1], ""
    elif grouped := _GROUPED.fullmatch(digits):
        grouping = grouped[1]
        mark = grouped[2] or {",": ".", ".": ","}.get(grouping, "")
        if grouping == "." and ".99." in digits:
            return None
    else:
        return None
    kind = Kind.TEXT if unit else Kind.NUMBER
    doubtful = bool(_DOUBTFUL.fullmatch(digits))
    return Shape(kind, prefix, digits, suffix, mark, grouping, doubtful, unit)
