"""The files of an export: its format, chosen by its name, and the names of those beside it."""

import os
import re
from contextlib import suppress
from pathlib import Path

from nsom_engine.reading.file_names import list_beside, list_names, name_parts
from nsom_engine.reading.sheet import Sheet
from nsom_engine.reading.source import Format
from nsom_engine.support.errors import WriteError, require_whole
from nsom_engine.writing import ledger
from nsom_engine.writing.atomic import require_writable

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
PARQUET_SUFFIXES = (".parquet", ".pq")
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
    elif not suffix or suffix.lower() in WORKBOOK_SUFFIXES + PARQUET_SUFFIXES + _READ_ONLY:
        suffix = ".tsv" if sheet.options.delimiter == "\t" else ".csv"
    return (sheet.path.parent if sheet.path else Path()) / f"{stem}.filled{suffix}{packing}"


def draw_paths(path: str | os.PathLike[str], count: int) -> list[Path]:
    """Such as funds.draw0.csv and funds.draw1.csv, numbered by seed."""
    require_whole("The number of draws", count, 1)
    (stem, suffix, packing), digits = name_parts(Path(path)), len(str(count - 1))
    names = (f"{stem}.draw{seed:0{digits}}{suffix}{packing}" for seed in range(count))
    return [Path(path).parent / name for name in names]


def earlier_draws(path: Path) -> list[Path]:
    """The files that are named like draws of `path`."""
    stem, suffix, packing = name_parts(path)
    name = re.compile(rf"{re.escape(stem)}\.draw\d+{re.escape(suffix + packing)}")
    return [each for each in _files_beside(path) if name.fullmatch(each.name)]


def targets_for(sheet: Sheet, path: Path, clean: bool, overwrite_source: bool) -> list[Path]:
    """`path` and the files that go beside it, all of which may be written."""
    is_copy, paths = is_copy_of(sheet, path, clean), [path]
    require_writable(path)
    if name_parts(path)[1].lower() not in WORKBOOK_SUFFIXES:
        paths += [_list_for(sheet, path), *[mask_beside(path)] * (not is_copy)]
    for target in paths:
        require_writable(target)
        if sheet.source.is_at(target) and not (overwrite_source and target == path):
            raise SourceOverwrite(f"{target} is the file that was read. Choose another name.")
    return paths


def mask_beside(path: Path) -> Path:
    stem, suffix, _ = name_parts(path)
    return path.with_name(f"{stem}.mask{suffix.lower()}")


def _list_for(sheet: Sheet, path: Path) -> Path:
    """The list takes the export's full name if a namesake in another format needs the usual one."""
    usual, in_full = list_names(path)
    if list_beside(path) == in_full:
        return in_full
    if not usual.is_file() or ledger.was_written_for(usual, path):
        return usual

    def needs_it(other: Path) -> bool:
        if sheet.source.is_at(other):
            return bool(sheet.earlier.listed) or ledger.was_written_for(usual, other)
        is_table = name_parts(other)[1].lower() in _TEXT + PARQUET_SUFFIXES
        return is_table or ledger.was_written_for(usual, other)

    namesakes = (
        other
        for other in _files_beside(path)
        if other.name != path.name and list_names(other)[0] == usual == list_beside(other)
    )
    return in_full if any(map(needs_it, namesakes)) else usual


def _files_beside(path: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(path.parent.iterdir())
    return []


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
    if suffix in PARQUET_SUFFIXES:
        return kind is Format.PARQUET and not clean
    is_own = kind is Format.TEXT and suffix in (own, ".txt", ".dat") and suffix not in _READ_ONLY
    if suffix not in _TEXT and not is_own:
        raise WriteError(f"{path.name} cannot be written. End its name in .xlsx, .csv or .parquet.")
    delimiters = (",", ";") if suffix == ".csv" else ("\t",)
    return not clean and (is_own or sheet.options.delimiter in delimiters)
