"""Chooses what to write from the name of the file that is asked for."""

import gzip
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from nsom_engine.reading.file_names import name_parts
from nsom_engine.reading.reader import reparsed
from nsom_engine.reading.sheet import Sheet
from nsom_engine.reading.source import Format, list_beside
from nsom_engine.results.completion import Completion
from nsom_engine.support.errors import WriteError, require_whole
from nsom_engine.support.memory import explained_if_exhausted
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import patiently
from nsom_engine.writing import clean_table
from nsom_engine.writing.atomic import require_writable, write_all
from nsom_engine.writing.cell_mapping import place
from nsom_engine.writing.fills import ExportedFills, fills_of
from nsom_engine.writing.listing import listing_csv
from nsom_engine.writing.own_exports import WORKBOOK_SUFFIXES, earlier_draws, mask_beside, own_files
from nsom_engine.writing.parquet_copy import parquet_copy
from nsom_engine.writing.text_copy import text_copy
from nsom_engine.writing.workbook.clean import clean_workbook
from nsom_engine.writing.workbook.copying import workbook_copy

_PARQUET = (".parquet", ".pq")
_TEXT = (".csv", ".tsv", ".tab", ".txt")
_READ_ONLY = (".xls", ".ods", ".xlsb")
_SUFFIXES = {Format.XLSM: ".xlsm", Format.PARQUET: ".parquet"}


class SourceOverwrite(WriteError):
    """The export would replace the file that was read. Ask, then pass `overwrite_source`."""


class Written(list[Path]):
    """The files of an export."""

    def __init__(self, paths: Iterable[Path], notes: Iterable[str]) -> None:
        super().__init__(paths)
        self.notes = tuple(dict.fromkeys(notes))
        """What the user should know about them."""


def suggested_path(sheet: Sheet) -> Path:
    """Beside the source, in the format that keeps the most of it."""
    stem, suffix, packing = name_parts(Path(sheet.name))
    kind = sheet.source.format
    if kind is not Format.TEXT:
        suffix, packing = _SUFFIXES.get(kind, ".xlsx"), ""
    elif not suffix or suffix.lower() in WORKBOOK_SUFFIXES + _PARQUET + _READ_ONLY:
        suffix = ".tsv" if sheet.options.delimiter == "\t" else ".csv"
    return (sheet.path.parent if sheet.path else Path()) / f"{stem}.filled{suffix}{packing}"


def write(
    sheet: Sheet,
    completion: Completion,
    path: str | os.PathLike[str],
    *,
    clean: bool = False,
    overwrite_source: bool = False,
    progress: Progress | None = None,
) -> Written:
    """Write a copy of the source, or a clean table if `path` names another format.

    Returns `path` and then the files that were written beside it.
    """
    path, progress = Path(path), progress or Progress()
    paths = targets_for(sheet, path, clean, overwrite_source)
    progress.begin(f"Writing {path.name}", until=0)
    return Written(paths, _export(sheet, completion, paths, clean, progress))


def draw_paths(path: str | os.PathLike[str], count: int) -> list[Path]:
    """Such as funds.draw0.csv and funds.draw1.csv, numbered by seed."""
    require_whole("The number of draws", count, 1)
    (stem, suffix, packing), digits = name_parts(Path(path)), len(str(count - 1))
    names = (f"{stem}.draw{seed:0{digits}}{suffix}{packing}" for seed in range(count))
    return [Path(path).parent / name for name in names]


def write_draws(
    sheet: Sheet,
    completion: Completion,
    path: str | os.PathLike[str],
    count: int,
    *,
    clean: bool = False,
    progress: Progress | None = None,
) -> Written:
    """Write the draws with seeds 0 to `count` − 1, each as `write` would.

    Further draws of an earlier export are removed, unless they have been changed since.
    Returns `draw_paths(path, count)` and then the files that were written beside them.
    """
    progress = progress or Progress()
    exports = [targets_for(sheet, main, clean, False) for main in draw_paths(path, count)]
    mains, notes = [paths[0] for paths in exports], list[str]()
    for seed, paths in enumerate(exports):
        progress.begin(f"Writing {paths[0].name}", until=(seed + 1) / count)
        notes += _export(sheet, completion.drawn(seed, progress), paths, clean, progress)
    for stale in (each for each in earlier_draws(Path(path)) if each not in mains):
        if stale in (own := own_files(stale)) and not sheet.source.is_at(stale):
            _remove(own, sheet)
        else:
            notes.append(f"{stale.name} is not one of these draws. It holds other work, and stays.")
    return Written(mains + [beside for paths in exports for beside in paths[1:]], notes)


def targets_for(sheet: Sheet, path: Path, clean: bool, overwrite_source: bool) -> list[Path]:
    """`path` and the files that go beside it, all of which may be written."""
    is_copy, paths, source = is_copy_of(sheet, path, clean), [path], sheet.source
    if name_parts(path)[1].lower() not in WORKBOOK_SUFFIXES:
        paths += [list_beside(path)] if is_copy else [list_beside(path), mask_beside(path)]
    for target in paths:
        require_writable(target)
        if source.is_at(target) and not (overwrite_source and target == path):
            raise SourceOverwrite(f"{target} is the file that was read. Choose another name.")
    shares_its_list = source.path and list_beside(source.path) in map(Path.absolute, paths[1:])
    if shares_its_list and len(sheet.earlier.rows) and paths[1].exists() and not source.is_at(path):
        raise WriteError(
            f"{paths[1]} lists the earlier fills of {sheet.name}, and would be replaced. "
            "Choose another name."
        )
    return paths


def _export(
    sheet: Sheet, completion: Completion, paths: list[Path], clean: bool, progress: Progress
) -> tuple[str, ...]:
    _, suffix, packing = name_parts(paths[0])
    is_copy = is_copy_of(sheet, paths[0], clean)

    def compose() -> tuple[list[bytes], tuple[str, ...]]:
        fills = fills_of(reparsed(sheet, progress) if is_copy else sheet, completion, is_copy)
        notes: tuple[str, ...] = ()
        if is_copy:
            (main, *others), notes = _copy(fills, progress)
        else:
            main, *others = _clean(fills, suffix.lower(), progress)
        contents = [gzip.compress(main, 6, mtime=0) if packing else main, *others]
        return contents, (*_unwritten(fills), *notes)

    # The mask of a clean table that a copy replaces would mark the wrong cells.
    mask = mask_beside(paths[0])
    is_stale = mask not in paths and mask.exists() and mask in own_files(paths[0])
    with explained_if_exhausted(f"Writing {paths[0].name}", "Close other programs and try again."):
        contents, notes = patiently(compose, progress)
        write_all(dict(zip(paths, contents, strict=True)), sheet.source.permissions, progress)
    _remove([mask] * is_stale, sheet)
    return notes


def _unwritten(fills: ExportedFills) -> list[str]:
    made = sum(count for status, count in fills.completion.counts.items() if status.is_filled)
    left_out = made - int(np.count_nonzero(~fills.is_added & ~fills.is_kept))
    words = "The file has no place for them, or holds something else there"
    return [f"Fills that are neither written nor listed: {left_out:,}. {words}."] * (left_out > 0)


def _remove(paths: Iterable[Path], sheet: Sheet) -> None:
    for path in paths:
        if not sheet.source.is_at(path):
            with suppress(OSError):
                path.unlink()


def is_copy_of(sheet: Sheet, path: Path, clean: bool) -> bool:
    kind = sheet.source.format
    suffix, own = (name_parts(name)[1].lower() for name in (path, Path(sheet.name)))
    if suffix in WORKBOOK_SUFFIXES:
        has_macros = kind is Format.XLSM and not clean
        if has_macros and suffix == ".xlsx":
            raise WriteError(
                f"{sheet.name} may hold macros, which an xlsx file cannot. End the name in .xlsm, "
                "or save a clean table."
            )
        if suffix == ".xlsm" and not has_macros:
            raise WriteError(f"{path.name} would hold no macros. End its name in .xlsx.")
        return kind.is_workbook and not clean
    if suffix in _PARQUET:
        return kind is Format.PARQUET and not clean
    is_own = kind is Format.TEXT and suffix in (own, ".txt", ".dat") and suffix not in _READ_ONLY
    if suffix not in _TEXT and not is_own:
        raise WriteError(f"{path.name} cannot be written. End its name in .xlsx, .csv or .parquet.")
    delimiters = (",", ";") if suffix == ".csv" else ("\t",)
    return not clean and (is_own or sheet.options.delimiter in delimiters)


def _copy(fills: ExportedFills, progress: Progress) -> tuple[list[bytes], tuple[str, ...]]:
    kind = fills.sheet.source.format
    if kind.is_workbook:
        copy, notes = workbook_copy(place(fills.as_written(progress)), progress)
        return [copy], notes
    placement = place(fills)
    if kind is Format.PARQUET:
        copy, stored = parquet_copy(placement, progress)
        return [copy, listing_csv(stored, placement.listed_cells, progress)], ()
    listing = listing_csv(fills.as_written(progress), placement.listed_cells, progress)
    pa.default_memory_pool().release_unused()
    return [text_copy(placement, progress), listing], ()


def _clean(fills: ExportedFills, suffix: str, progress: Progress) -> list[bytes]:
    if suffix in WORKBOOK_SUFFIXES:
        return [clean_workbook(fills, progress)]
    if suffix in _PARQUET:
        table, mask = clean_table.as_parquet(fills)
    else:
        delimiter = "\t" if suffix in (".tsv", ".tab") else ","
        table, mask = clean_table.as_text(fills, delimiter, progress)
    return [table, listing_csv(fills, clean_table.cells_of(fills), progress), mask]
