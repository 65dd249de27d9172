"""Text files that we compose ourselves."""

import re

_FIGURE = re.compile(r"[-+]+|[-+][\d.,]+(?:[eE][-+]?\d+)?%?")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guarded(text: str) -> str:
    """With the apostrophe that keeps a spreadsheet from running it as a formula, if it would."""
    return "'" + text if text.startswith(_FORMULA_STARTS) else text


def guarded_unless_figure(text: str) -> str:
    """A marker or a grade such as -99.99, - or + is no formula, and must match its fellows."""
    return text if _FIGURE.fullmatch(text) else guarded(text)


def encoded(text: str) -> bytes:
    """Excel takes a file for UTF-8 only if it starts with the mark, which ASCII can do without."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
