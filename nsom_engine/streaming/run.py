"""Learns from a sample of a long table, then fills it and writes it a piece at a time."""

import codecs
import gc
import gzip
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from nsom_engine.errors import SettingsError, WriteError
from nsom_engine.filling.fitting import Fitted, fit
from nsom_engine.imputing import assembled
from nsom_engine.preparing.survey import survey
from nsom_engine.progress import Progress
from nsom_engine.reading import Sheet
from nsom_engine.reading.file_names import name_parts
from nsom_engine.results.completion import Completion
from nsom_engine.results.evidence import Ranking
from nsom_engine.results.fills import Fills
from nsom_engine.results.status import Status
from nsom_engine.settings import Settings
from nsom_engine.streaming.pieces import LongFile
from nsom_engine.writing.atomic import replacing
from nsom_engine.writing.exporting import is_copy_of, targets_for
from nsom_engine.writing.fills import fills_of
from nsom_engine.writing.listing import headings, listing_lines
from nsom_engine.writing.placing import place
from nsom_engine.writing.plain_csv import heading_line
from nsom_engine.writing.text_copy import text_copy


@dataclass(frozen=True)
class Streamed:
    rows: int
    filled: int
    left_blank: int
    missing: tuple[str, ...]
    """The codes that were read as gaps."""
    ranking: Ranking | None
    """On the sample."""
    paths: list[Path]


def stream(
    file: LongFile, settings: Settings, output: Path, overwrite_source: bool, progress: Progress
) -> Streamed:
    """Writes a copy of the file and its list of fills, which has no intervals."""
    sample = file.sample
    if survey(sample.frame, settings).is_panel:
        raise SettingsError(
            f"{sample.name} is too large for the memory. Filling it in pieces would ignore the "
            "order of its dates, and fill before a launch or after a closure. If that is what you "
            "want, add --as table; otherwise split it."
        )
    if not is_copy_of(sample, output, clean=False):
        raise WriteError(f"{sample.name} is filled in pieces, so only a copy of it can be written.")
    paths = targets_for(sample, output, False, overwrite_source)
    fitted = fit(sample.frame, settings)
    progress.begin("Filling in pieces", until=1)
    lines, rows, filled, gaps = file.heading_lines, 0, 0, 0
    with (
        replacing(paths, file.permissions, progress) as (copy_file, listing),
        gzip.GzipFile("", "wb", 6, copy_file, 0)
        if name_parts(output)[2]
        else nullcontext(copy_file) as copy,
    ):
        copy.write(file.heading)
        for sheet in file.sheets():
            fills = fills_of(sheet, _completed(sheet, fitted))
            placement = place(fills)
            if not rows:
                mark = b"" if sample.source.data.isascii() else codecs.BOM_UTF8
                listing.write(mark + heading_line(headings(fills), ","))
            copy.write(text_copy(placement, progress)[len(file.lead) :])
            lines -= file.lead_lines
            cells = placement.cells[0] + lines, placement.cells[1]
            listing.writelines(listing_lines(fills.as_written(progress), cells, progress, rows))
            lines += sheet.arrangement.grid.height
            rows, filled = rows + len(sheet.frame), filled + len(fills.rows)
            gc.collect(1)  # a piece's parts refer to each other
            pa.default_memory_pool().release_unused()
            gaps += int(np.count_nonzero(sheet.frame.isna()))
    return Streamed(rows, filled, gaps - filled, file.missing, fitted.ranking, paths)


def _completed(sheet: Sheet, fitted: Fitted) -> Completion:
    """A column that is empty in this piece is filled all the same, if the sample had it."""
    surveyed = survey(sheet.frame, fitted.settings, sheet.locked)
    is_filled = sheet.frame.isna().to_numpy() & fitted.fillable & ~sheet.locked
    status = np.where(surveyed.status == Status.OBSERVED, Status.OBSERVED, Status.BLANK_BY_ROLE)
    status[is_filled] = Status.FILLED
    surveyed = replace(surveyed, status=status.astype(np.uint8), categories=fitted.categories)
    places = surveyed.filled
    values = fitted.values_for(sheet.frame)[places.rows, places.columns]
    unknown = np.full(len(values), np.nan)
    fills = Fills(values, values, unknown, unknown)
    return assembled(sheet.frame, surveyed, fitted.settings, fills, {}, 0)
