"""Tells an export that is as NSOM wrote it from a file that holds work of the user's."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.containers import FAULTS, Package
from nsom_engine.reading.earlier_fills import entries_of
from nsom_engine.reading.file_names import name_parts
from nsom_engine.reading.formats.parquet import parquet_grid
from nsom_engine.reading.formats.text import text_grid
from nsom_engine.reading.formats.workbooks import FILLS_SHEET
from nsom_engine.reading.options import ReadOptions
from nsom_engine.reading.source import Format, Source, list_beside
from nsom_engine.support.errors import NsomError
from nsom_engine.support.progress import Progress

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

_LIST_START = re.compile(rb"(\xef\xbb\xbf)?cell,(date,series|row,column),value,reason,was,lower ")
# Any program that saves a workbook writes its sheets anew, and none of the usual ones like this.
_LIST_SHEET_START = re.compile(
    rb'<\?xml [^>]*standalone="yes"\?>\n<worksheet .*?t="inlineStr"><is><t>cell</t>', re.S
)
_LARGEST_COMPARED = 20_000_000
"""In bytes. Reading a larger export back would take long, so it is known by its time alone."""


def mask_beside(path: Path) -> Path:
    stem, suffix, _ = name_parts(path)
    return path.with_name(f"{stem}.mask{suffix.lower()}")


def has_list(path: Path) -> bool:
    with suppress(OSError), list_beside(path).open("rb") as file:
        return bool(_LIST_START.match(file.read(100)))
    return False


def own_files(path: Path) -> set[Path]:
    """Of `path`, its list and its mask, those that NSOM wrote and nobody has changed since."""
    with suppress(NsomError, *FAULTS):
        if name_parts(path)[1].lower() in WORKBOOK_SUFFIXES:
            return {path} if _is_own_workbook(path) else set()
        if not has_list(path):
            return set()
        listing = list_beside(path)
        written = listing.stat().st_mtime_ns
        own = {
            each
            for each in (path, listing, mask_beside(path))
            if each.is_file() and each.stat().st_mtime_ns <= written
        }
        return own if path not in own or _holds_its_list(path) else own - {path}
    return set()


def earlier_draws(path: Path) -> list[Path]:
    """The files that are named like draws of `path`."""
    stem, suffix, packing = name_parts(path)
    name = re.compile(rf"{re.escape(stem)}\.draw\d+{re.escape(suffix + packing)}")
    with suppress(OSError):
        return sorted(each for each in path.parent.iterdir() if name.fullmatch(each.name))
    return []


def _is_own_workbook(path: Path) -> bool:
    package = Package(path.read_bytes())
    lists = [part for name, part in package.sheet_parts.items() if name.startswith(FILLS_SHEET)]
    if not lists:
        return False
    with package.archive.open(lists[-1]) as stream:
        return bool(_LIST_SHEET_START.match(stream.read(1 << 12)))


def _holds_its_list(path: Path) -> bool:
    """An older file may have been moved to where the export was."""
    if max(each.stat().st_size for each in (path, list_beside(path))) > _LARGEST_COMPARED:
        return True
    source, progress = Source.open(path), Progress()
    if source.listing is None:
        return False
    listing = Source.from_bytes(source.listing, "")
    entries = entries_of(text_grid(listing, ReadOptions(delimiter=","), progress))
    entries = entries[entries["down"] >= 0]
    is_text = source.format is Format.TEXT
    # Bytes stand for themselves in Latin-1, and only figures are compared.
    is_wide = source.data.startswith((b"\xff\xfe", b"\xfe\xff"))
    options = ReadOptions(encoding=None if is_wide or source.data.isascii() else "latin-1")
    grid = text_grid(source, options, progress) if is_text else parquet_grid(source, progress)
    rows, columns = entries["down"].to_numpy(), entries["across"].to_numpy()
    if (rows >= grid.height).any() or (columns >= grid.width).any():
        return False
    held, listed = grid.numbers[rows, columns], entries["number"].to_numpy()
    # The grid has 1.2 for 1.2%, and 1.234 for 1,234. Fixed decimals round a fill.
    is_same = [
        np.isclose(held * unit, listed, 1e-6, 0 if is_text else 0.5) for unit in (1, 0.01, 1e3)
    ]
    is_word = np.isnan(listed) | np.isnan(held)
    return bool(
        np.where(is_word, grid.kinds[rows, columns] != Kind.EMPTY, np.any(is_same, 0)).all()
    )
