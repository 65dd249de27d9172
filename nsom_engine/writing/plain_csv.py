"""Text files that we compose ourselves."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_FIGURE = re.compile(r"[-+]+|[-+][\d.,]+(?:[eE][-+]?\d+)?%?")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def formula_safe(text: str) -> str:
    """With the apostrophe that keeps a spreadsheet from running it as a formula, if it would."""
    return "'" + text if text.startswith(_FORMULA_STARTS) else text


def formula_safe_unless_figure(text: str) -> str:
    """A marker or a grade such as -99.99, - or + is no formula, and must match its fellows."""
    return text if _FIGURE.fullmatch(text) else formula_safe(text)


def needs_quotes(text: str, delimiter: str) -> bool:
    return any(mark in text for mark in (delimiter, '"', "\n", "\r"))


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def lines_of(
    columns: Sequence[Any], delimiter: str, guard: Callable[[str], str] = str, mark: str = "."
) -> bytes:
    """Arrow arrays of one length as lines of UTF-8. Text goes through `guard`; a null is blank."""

    def spelled(column: Any) -> Any:
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            figures = column.cast(pa.string())
            return figures if mark == "." else pc.replace_substring(figures, ".", mark)
        texts = column.cast(pa.string())
        if not pc.any(pc.match_substring_regex(texts, f'^[-=+@\t]|[{delimiter}"\n\r]')).as_py():
            return texts
        distinct = texts.dictionary_encode()
        safe = map(guard, distinct.dictionary.to_pylist())
        safe_texts = [quoted(text) if needs_quotes(text, delimiter) else text for text in safe]
        return pa.array(safe_texts, pa.string()).take(distinct.indices)

    # A line with nothing on it would be skipped by whatever reads it.
    blank = '""' if len(columns) == 1 else ""
    lines = pc.binary_join_element_wise(
        *map(spelled, columns), delimiter, null_handling="replace", null_replacement=blank
    )
    _, ends, content = pc.binary_join_element_wise(lines, "", "\n").buffers()
    return bytes(content[: np.frombuffer(ends, np.int32)[len(lines)]]) if len(lines) else b""


def heading_line(titles: Sequence[str], delimiter: str) -> bytes:
    return lines_of([pa.array([title], pa.string()) for title in titles], delimiter, formula_safe)


def as_file(pieces: Iterable[bytes]) -> bytes:
    """Excel takes a file for UTF-8 only if it starts with the mark, which ASCII can do without."""
    file = io.BytesIO()
    for piece in pieces:  # not writelines, which would hold up other threads until its end
        file.write(piece)
    content = file.getvalue()
    return content if content.isascii() else codecs.BOM_UTF8 + content
