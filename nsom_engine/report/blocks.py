"""What a report is made of. All text is plain, and is escaped by whatever renders it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

WIDTH = 660
"""Of the text, in CSS pixels."""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    look: Literal["", "lead", "aside"] = ""


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Table:
    captions: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Collection[int] = (0,)
    """The others hold numbers."""


@dataclass(frozen=True)
class Facts:
    """Names and their values, with `across` pairs to a line."""

    pairs: Sequence[tuple[str, str]]
    across: int = 1


@dataclass(frozen=True)
class Figure:
    title: str
    width: int
    height: int
    svg: str


@dataclass(frozen=True)
class FigureRow:
    figures: Sequence[Figure]


Block = Heading | Paragraph | Bullets | Table | Facts | FigureRow


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Block]


def cut_short(shown: int, total: int, what: str, rest: str = "") -> Iterator[Paragraph]:
    """The line that follows a list, if it stops before its end."""
    if shown < total:
        yield Paragraph(f"This lists {shown:,} of {total:,} {what}. {rest}".strip(), "aside")
