"""A label that is typed a little differently now and then, such as EQUITY among Equity."""

import unicodedata
from collections.abc import Mapping

from nsom_engine.reading.phrases import quoted, some

_LEAST_DOMINANCE = 4
_LONGEST_CODE = 3
"""In a code, such as a rating of Aaa or AAA, the case may be the point."""


def slips_in(counts: Mapping[str, int]) -> dict[str, str]:
    """The usual spelling of each rare one that differs only in case, width or a full stop."""
    usual: dict[str, str] = {}
    slips = {}
    for text in sorted(counts, key=lambda text: -counts[text]):
        key = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
        first = usual.setdefault(key, text)
        if len(key) > _LONGEST_CODE and counts[first] >= _LEAST_DOMINANCE * counts[text]:
            slips[text] = first
    return slips


def slips_note(slips: Mapping[str, str]) -> str:
    return f"Read {some(slips, lambda slip: f'{quoted(slip)} as {quoted(slips[slip])}')}."
