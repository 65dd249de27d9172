"""Chooses what to write from the name of the file that is asked for."""

import gzip
import os
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from nsom_engine.errors import WriteError
from nsom_engine.progress import Progress
from nsom_engine.reading.file_names import name_parts
from nsom_engine.reading.sheet import Sheet
from nsom_engine.reading.source import Format
from nsom_engine.reading.waiting import patiently
from nsom_engine.results.completion import Completion
from nsom_engine.support.memory import explained_if_exhausted
from nsom_engine.support.requiring import require_whole
from nsom_engine.writing import clean_table
from nsom_engine.writing.atomic import require_writable, write_all
from nsom_engine.writing.clean_workbook import clean_workbook
from nsom_engine.writing.fills import ExportedFills, fills_of
from nsom_engine.writing.listing import listing_csv
from nsom_engine.writing.parquet_copy import parquet_copy
from nsom_engine.writing.placing import place
from nsom_engine.writing.text_copy import text_copy
from nsom_engine.writing.workbook_copy import workbook_copy

_WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_TEXT = (".csv", ".tsv", ".tab", ".txt")
_READ_ONLY = (".xls", ".ods", ".xlsb")
_SUFFIXES = {Format.XLSM: ".xlsm", Format.PARQUET: ".parquet"}


class SourceOverwrite(WriteError):
    """The export would replace the file that was read. Ask, then pass `overwrite_source`."""


def suggested_path(sheet: Sheet) -> Path:
    """Beside the source, in the format that keeps the most of it."""
    stem, suffix, packing = name_parts(Path(sheet.name))
    kind = sheet.source.format
    if kind is not Format.TEXT:
        suffix, packing = _SUFFIXES.get(kind, ".xlsx"), ""
    elif not suffix or suffix.lower() in _WORKBOOKS + _PARQUET + _READ_ONLY:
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
) -> list[Path]:
    """Write a copy of the source, or a clean table if `path` names another format.

    Returns `path` and then the files that were written beside it.
    """
    path, progress = Path(path), progress or Progress()
    paths = targets_for(sheet, path, clean, overwrite_source)
    progress.begin(f"Writing {path.name}", until=0)
    _export(sheet, completion, paths, clean, progress)
    return paths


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
) -> list[Path]:
    """Write the draws with seeds 0 to `count` − 1, each as `write` would.

    Returns `draw_paths(path, count)` and then the files that were written beside them.
    """
    progress = progress or Progress()
    exports = [targets_for(sheet, main, clean, False) for main in draw_paths(path, count)]
    for seed, paths in enumerate(exports):
        progress.begin(f"Writing {paths[0].name}", until=(seed + 1) / count)
        _export(sheet, completion.drawn(seed, progress), paths, clean, progress)
    return [paths[0] for paths in exports] + [beside for paths in exports for beside in paths[1:]]


def targets_for(sheet: Sheet, path: Path, clean: bool, overwrite_source: bool) -> list[Path]:
    """`path` and the files that go beside it, all of which may be written."""
    stem, suffix, _ = name_parts(path)
    is_copy, paths = is_copy_of(sheet, path, clean), [path]
    if suffix.lower() not in _WORKBOOKS:
        paths.append(path.with_name(f"{stem}.fills.csv"))
        if not is_copy:
            paths.append(_mask_beside(path))
    for target in paths:
        require_writable(target)
        if sheet.source.is_at(target) and not (overwrite_source and target == path):
            raise SourceOverwrite(f"{target} is the file that was read. Choose another name.")
    return paths


def _mask_beside(path: Path) -> Path:
    stem, suffix, _ = name_parts(path)
    return path.with_name(f"{stem}.mask{suffix.lower()}")


def _export(
    sheet: Sheet, completion: Completion, paths: list[Path], clean: bool, progress: Progress
) -> None:
    _, suffix, packing = name_parts(paths[0])

    def compose() -> list[bytes]:
        fills = fills_of(sheet, completion)
        if is_copy_of(sheet, paths[0], clean):
            main, *others = _copy(fills, progress)
        else:
            main, *others = _clean(fills, suffix.lower(), progress)
        return [gzip.compress(main, 6, mtime=0) if packing else main, *others]

    mask, replaces = _mask_beside(paths[0]), paths[0].exists()
    with explained_if_exhausted(f"Writing {paths[0].name}", "Close other programs and try again."):
        write_all(dict(zip(paths, patiently(compose, progress), strict=True)), progress)
    # The mask of a clean table that a copy has replaced would mark the wrong cells.
    if replaces and len(paths) > 1 and mask not in paths and not sheet.source.is_at(mask):
        with suppress(OSError):
            mask.unlink()


def is_copy_of(sheet: Sheet, path: Path, clean: bool) -> bool:
    kind = sheet.source.format
    suffix, own = (name_parts(name)[1].lower() for name in (path, Path(sheet.name)))
    if suffix in _WORKBOOKS:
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


def _copy(fills: ExportedFills, progress: Progress) -> list[bytes]:
    kind, placement = fills.sheet.source.format, place(fills)
    if kind.is_workbook:
        return [workbook_copy(placement, progress)]
    cells = placement.listed_cells
    if kind is Format.PARQUET:
        return [parquet_copy(placement, progress), listing_csv(fills, cells, progress)]
    listing = listing_csv(fills.as_written(progress), cells, progress)
    del cells
    pa.default_memory_pool().release_unused()
    return [text_copy(placement, progress), listing]


def _clean(fills: ExportedFills, suffix: str, progress: Progress) -> list[bytes]:
    if suffix in _WORKBOOKS:
        return [clean_workbook(fills, progress)]
    if suffix in _PARQUET:
        table, mask = clean_table.as_parquet(fills)
    else:
        delimiter = "\t" if suffix in (".tsv", ".tab") else ","
        table, mask = clean_table.as_text(fills, delimiter, progress)
    return [table, listing_csv(fills, clean_table.cells_of(fills), progress), mask]
