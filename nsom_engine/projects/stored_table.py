"""A `Sheet` as a project stores it, and back again without the reader."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from nsom_engine.data.row_index import FREQUENCIES
from nsom_engine.projects import schema
from nsom_engine.projects.archive import Parts
from nsom_engine.reading import ReadOptions, Sheet, Source
from nsom_engine.reading.cells.grid import Texts
from nsom_engine.reading.earlier_fills import EarlierFills
from nsom_engine.reading.layouts.arrangement import CellMap
from nsom_engine.reading.notation import Notation, written_in_full
from nsom_engine.settings import Cell, Role
from nsom_engine.support.arrays import Floats
from nsom_engine.support.permissions import Permissions
from nsom_engine.support.wording import Note, Topic, topic_of

SOURCE, LISTING = "source", "source.fills"


@dataclass(frozen=True, eq=False)
class _StoredSpelling:
    table: schema.Table
    values: Floats
    words: "dict[int, pd.Series[str]]"

    def notation(self, column: int) -> Notation:
        return Notation(**vars(self.table.columns[column].notation))

    def texts(self, rows: Any, columns: Any) -> Texts:
        """Of a cell whose own text was not kept, its value as the column would write it."""
        rows, columns = np.broadcast_arrays(rows, columns)
        table, cells = self.table, np.ravel(rows * len(self.table.columns) + columns)
        places = np.searchsorted(table.spelled_cells, cells)
        is_kept = np.append(table.spelled_cells, -1)[places] == cells
        texts = np.full(len(cells), "", object)
        texts[is_kept] = np.array(table.spelled.labels, object)[
            table.spelled.codes[places[is_kept]]
        ]
        has_value = ~np.isnan(self.values[rows, columns]) | np.isin(columns, list(self.words))
        for at in np.flatnonzero(has_value.ravel() & ~is_kept).tolist():
            row, column = divmod(int(cells[at]), len(table.columns))
            if column not in self.words:
                texts[at] = written_in_full(self.notation(column), self.values[row, column])
            elif isinstance(word := self.words[column].iat[row], str):
                texts[at] = word
        return texts.reshape(rows.shape)


def stored_table(sheet: Sheet, options: ReadOptions, edited: Collection[Cell]) -> schema.Table:
    """The `edited` cells keep their own text too, which a list of fills quotes."""
    is_spelled = sheet.dataset.frame.isna().to_numpy(copy=True)
    for cell in edited:
        is_spelled[cell] = True
    cells = np.flatnonzero(is_spelled)
    spelled = sheet.spelling.texts(*np.divmod(cells, len(sheet.ids)))
    columns = [
        schema.Column(
            id=name,
            role=sheet.roles[at],
            in_percent=bool(sheet.percent[at]),
            notation=schema.Notation(**vars(sheet.notation(at))),
            texts=_encoded(sheet.texts[at]) if at in sheet.texts else None,
        )
        for at, name in enumerate(sheet.ids)
    ]
    dates = sheet.dates
    earlier: dict[str, Any] = {**vars(sheet.earlier), "was": _encoded(sheet.earlier.was)}
    return schema.Table(
        source_name=sheet.name,
        was_a_file=sheet.path is not None,
        chosen_options=schema.Options(**vars(options)),
        resolved_options=schema.Options(**vars(sheet.options)),
        sheet_names=sheet.sheet_names,
        summary=sheet.summary,
        notes=stored_notes(sheet.notes),
        columns=columns,
        values=sheet.values,
        dates=None if dates is None else dates.to_numpy(),
        dates_title=None if dates is None or dates.name is None else str(dates.name),
        date_format=sheet.date_format,
        frequency=None if sheet.frequency is None else sheet.frequency.name,
        absent_dates=sheet.absent_dates.to_numpy(),
        locks=sheet.locks,
        from_gaps=sheet.from_gaps,
        earlier=schema.EarlierFills(**earlier),
        lines=sheet.cell_map.lines,
        fields=sheet.cell_map.fields,
        is_across=sheet.cell_map.is_across,
        spelled_cells=cells[spelled != ""],
        spelled=_encoded(spelled[spelled != ""]),
    )


def sheet_from(table: schema.Table, source: Source) -> Sheet:
    columns, values = table.columns, table.values
    texts = {at: _decoded(each.texts) for at, each in enumerate(columns) if each.texts}
    dates = None if table.dates is None else pd.DatetimeIndex(table.dates, name=table.dates_title)
    earlier: dict[str, Any] = {
        **vars(table.earlier),
        "was": _decoded(table.earlier.was).to_numpy(object),
    }
    return Sheet(
        source=source,
        options=options_from(table.resolved_options),
        sheet_names=table.sheet_names,
        summary=table.summary,
        notes=notes_from(table.notes),
        ids=tuple(column.id for column in columns),
        dates=dates,
        date_format=table.date_format,
        frequency=None if table.frequency is None else FREQUENCIES[table.frequency],
        absent_dates=pd.DatetimeIndex(table.absent_dates),
        values=values,
        texts=texts,
        roles={at: Role(column.role) for at, column in enumerate(columns)},
        percent=np.array([column.in_percent for column in columns]),
        locks=table.locks,
        from_gaps=table.from_gaps,
        earlier=EarlierFills(**earlier),
        cell_map=CellMap(table.lines, table.fields, table.is_across, (len(values), len(columns))),
        spelling=_StoredSpelling(table, values, texts),
    )


def source_parts(sheet: Sheet) -> Parts:
    source = sheet.source
    has_list = source.listing is not None and sheet.earlier.listed
    return {SOURCE: source.data} | ({LISTING: source.listing or b""} if has_list else {})


def source_from(parts: Parts, name: str, was_a_file: bool, project: Path) -> Source:
    """A project keeps no folder's name, so its source counts as lying beside it."""
    # A Windows path takes either kind of slash as the end of a folder's name.
    name = PureWindowsPath(name).name
    source = Source.from_bytes(parts[SOURCE], name, project.parent / name if was_a_file else None)
    source.permissions, source.listing = Permissions.of(project), parts.get(LISTING)
    return source


def options_from(stored: schema.Options) -> ReadOptions:
    return ReadOptions(**vars(stored))


def stored_notes(notes: Iterable[str]) -> list[schema.Note]:
    return [schema.Note(str(note), topic_of(note)) for note in notes]


def notes_from(notes: Iterable[schema.Note]) -> tuple[str, ...]:
    return tuple(Note.on(Topic(n.topic), n.text) if n.topic else n.text for n in notes)


def _encoded(texts: "pd.Series[str] | Texts") -> schema.Texts:
    codes, labels = pd.factorize(texts)
    return schema.Texts(labels.tolist(), codes.astype(np.int32))


def _decoded(texts: schema.Texts) -> "pd.Series[str]":
    return pd.Series(pd.array(texts.labels, dtype="str").take(texts.codes, allow_fill=True))
