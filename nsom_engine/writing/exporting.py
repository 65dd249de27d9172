"""An export from start to finish: its fills, its files' contents, the disk and the ledger."""

import gzip
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from nsom_engine.data.survey import filled_cells
from nsom_engine.reading.file_names import list_beside, name_parts
from nsom_engine.reading.reader import reparsed
from nsom_engine.reading.sheet import Sheet
from nsom_engine.reading.source import Format
from nsom_engine.results.completion import Completion
from nsom_engine.support.memory import explained_if_exhausted
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import patiently
from nsom_engine.writing import clean_table, ledger
from nsom_engine.writing.atomic import write_all
from nsom_engine.writing.cell_mapping import place
from nsom_engine.writing.fills import ExportedFills, fills_of
from nsom_engine.writing.listing import listing_csv
from nsom_engine.writing.parquet_copy import parquet_copy
from nsom_engine.writing.targets import (
    PARQUET_SUFFIXES,
    WORKBOOK_SUFFIXES,
    draw_paths,
    earlier_draws,
    is_copy_of,
    mask_beside,
    targets_for,
)
from nsom_engine.writing.text_copy import text_copy
from nsom_engine.writing.workbook.copying import workbook_copy


class Written(list[Path]):
    """The files of an export."""

    def __init__(self, paths: Iterable[Path], notes: Iterable[str]) -> None:
        super().__init__(paths)
        self.notes = tuple(dict.fromkeys(notes))
        """What the user should know about them."""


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
    at_hand = ledger.inputs_of(sheet.source, completion.corrections)
    for stale in (each for each in earlier_draws(Path(path)) if each not in mains):
        if ledger.is_replaceable(stale, at_hand) and not sheet.source.is_at(stale):
            beside = list_beside(stale), mask_beside(stale)
            own = [each for each in beside if ledger.was_written_for(each, stale)]
            _remove([stale, *own], sheet)
        else:
            notes.append(f"{stale.name} is not one of these draws. It holds other work, and stays.")
    return Written(mains + [beside for paths in exports for beside in paths[1:]], notes)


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
            notes = clean_table.notes_on(sheet)
        contents = [gzip.compress(main, 6, mtime=0) if packing else main, *others]
        return contents, (*_unwritten(fills), *notes)

    # The mask of a clean table that a copy replaces would mark the wrong cells.
    mask = mask_beside(paths[0])
    is_stale = mask not in paths and ledger.was_written_for(mask, paths[0])
    needed = _needed_inputs(sheet, completion, paths[0])
    with explained_if_exhausted(f"Writing {paths[0].name}", "Close other programs and try again."):
        contents, notes = patiently(compose, progress)
        write_all(dict(zip(paths, contents, strict=True)), sheet.source.permissions, progress)
    ledger.record(paths, needed)
    _remove([mask] * is_stale, sheet)
    return notes


def _needed_inputs(sheet: Sheet, completion: Completion, path: Path) -> ledger.Inputs:
    """What a later run must have in order to replace this export unasked."""
    source = sheet.source
    inputs = ledger.inputs_of(source, completion.corrections)
    # The copy of a table without gaps has its source's content too.
    if source.is_at(path) or (
        source.is_copied_at(path) and not ledger.is_replaceable(path, inputs)
    ):
        return ledger.LOST_INPUTS
    has_edits = any(value is not None for value in completion.corrections.values())
    is_only_copy = has_edits or sheet.earlier.by_hand.any() or source.is_pasted
    return inputs if is_only_copy else ledger.ANY_INPUTS


def _unwritten(fills: ExportedFills) -> list[str]:
    made = sum(count for status, count in fills.completion.counts.items() if status.is_filled)
    is_made = filled_cells(fills.completion.status[fills.rows, fills.columns])
    left_out = made - int(np.count_nonzero(is_made & ~fills.is_added & ~fills.is_kept))
    words = "The file has no place for them, or holds something else there"
    return [f"Fills that are neither written nor listed: {left_out:,}. {words}."] * (left_out > 0)


def _remove(paths: Iterable[Path], sheet: Sheet) -> None:
    for path in paths:
        if not sheet.source.is_at(path):
            with suppress(OSError):
                path.unlink()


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
        return [clean_table.as_workbook(fills, progress)]
    if suffix in PARQUET_SUFFIXES:
        table, mask = clean_table.as_parquet(fills)
    else:
        delimiter = "\t" if suffix in (".tsv", ".tab") else ","
        table, mask = clean_table.as_text(fills, delimiter, progress)
    return [table, listing_csv(fills, clean_table.cells_of(fills), progress), mask]
