"""Short quotations and lists for notes about a file."""

from collections.abc import Callable, Collection
from itertools import islice
from typing import TypeVar

from nsom_engine.support.wording import listed

T = TypeVar("T")

_MOST_DESCRIBED = 5
_LONGEST_QUOTE = 40


def some(items: Collection[T], describe: Callable[[T], str]) -> str:
    """The first few items and how many more there are, without describing them all."""
    shown = [describe(item) for item in islice(items, _MOST_DESCRIBED)]
    return listed(shown + [""] * (len(items) - len(shown)))


def not_read(noun: str, items: Collection[T], describe: Callable[[T], str], reason: str) -> str:
    """Such as: Rows 5 and 9 are not read: a summary of other rows."""
    plural, verb = ("", "is") if len(items) == 1 else ("s", "are")
    return f"{noun}{plural} {some(items, describe)} {verb} not read: {reason}."


def row_number(row: int) -> str:
    return str(row + 1)


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text[:_LONGEST_QUOTE]}…"' if len(text) > _LONGEST_QUOTE else f'"{text}"'
