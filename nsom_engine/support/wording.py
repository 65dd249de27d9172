"""Counts, lists, quotations and notes for the user."""

from collections.abc import Callable, Collection, Iterable
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

_MOST_NAMED = 5
_LONGEST_QUOTE = 40


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[object]) -> str:
    """ "A, B and C"; a long list ends with how many more there are."""
    words = [str(name) for name in names]
    if len(words) > _MOST_NAMED:
        words[_MOST_NAMED - 1 :] = [f"{len(words) - _MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def plain_number(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.3g}"


def date_text(date: "pd.Timestamp") -> str:
    return f"{date:%Y-%m-%d}" if date == date.normalize() else f"{date:%Y-%m-%d %H:%M}"


def some(items: Collection[T], describe: Callable[[T], str]) -> str:
    """The first few items and how many more there are, without describing them all."""
    shown = [describe(item) for item in islice(items, _MOST_NAMED)]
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


class Topic(StrEnum):
    """Projects store these values."""

    ABSENT = "absent"
    STRAY_TEXT = "stray-text"
    EARLIER_FILLS = "earlier-fills"
    SPARSE_COLUMNS = "sparse-columns"
    OPEN_QUARTERS = "open-quarters"
    ASSUMED = "assumed"


class Note(str):
    """Plain text to any caller that does not ask for its topic."""

    topic: Topic

    @classmethod
    def on(cls, topic: Topic, text: str) -> "Note":
        note = cls(text)
        note.topic = topic
        return note


def topic_of(note: str) -> Topic | None:
    return note.topic if isinstance(note, Note) else None


def shortened(text: str, most: int = 40) -> str:
    """On one line, without its middle."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[1 - most // 3 :]}"
