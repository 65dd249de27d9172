"""The whole sheet at a glance. Hovering names a cell, and clicking selects it."""

from functools import partial

import numpy as np

from nsom_engine.report.gap_picture import GapGrid, Stretch, picture_of
from nsom_engine.report.wording import column_nouns, row_nouns
from nsom_engine.settings import Cell
from nsom_engine.support.arrays import Codes
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted, shortened
from nsom_gui.common.tasks import Derived
from nsom_gui.common.widgets import column
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import MARGINS, Panel, chosen_rows
from nsom_gui.plots.gaps import GapPlot, block_inks, grid_of

_REACH_IN_PIXELS = 3
_ZOOM = 0.5
_MOST_CELLS_AT_ONCE = 100_000

_Picture = tuple[Codes, Stretch, Stretch]


class GapsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.selection_changed, document.survey_changed)
        self.plot = plot = GapPlot()
        plot.is_steered = True
        plot.view.setMouseEnabled(True, True)
        plot.view.sigRangeChanged.connect(self.refresh)
        plot.view.sigResized.connect(self.refresh)
        plot.clicked.connect(self._select)
        plot.double_clicked.connect(partial(self._zoom, 0))
        plot.zoomed.connect(self._zoom)
        plot.stepped.connect(self._step)
        self._grid: Derived[GapGrid] = Derived(self)
        self._picture: Derived[_Picture] = Derived(self)
        for each in (self._grid, self._picture):
            each.arrived.connect(self.refresh)
            each.failed.connect(partial(document.failed.emit, "The gaps could not be drawn"))
        document.sheet_changed.connect(self._start_afresh)
        document.selection_changed.connect(self._keep_selection_in_view)
        self.set_content(column(plot, margins=MARGINS))

    def draw(self) -> None:
        contents, plot, selection = self.document.contents, self.plot, self.document.selection
        # Until the new one comes, the last picture of the same sheet stands in.
        grid = self._grid.ask(contents, partial(grid_of, contents)) or plot.grid
        if grid is None:
            self.say("Finding the gaps…" if self._grid.tasks.is_busy else "They cannot be drawn.")
            return
        self.say("")
        plot.show_grid(grid, contents)
        self._draw_picture(grid, *plot.stretches())
        plot.fit_to_view()
        plot.mark_selection(chosen_rows(selection), selection.columns, self._current)
        plot.describe = self._describe

    def _draw_picture(self, grid: GapGrid, rows: Stretch, columns: Stretch) -> None:
        inks = block_inks()

        def work(progress: Progress) -> _Picture:
            return picture_of(grid, rows, columns, inks, progress), rows, columns

        if grid.marks[rows.cells, columns.cells].size <= _MOST_CELLS_AT_ONCE:
            self._picture.forget()
            self.plot.show_picture(*work(Progress()))
        elif not self._picture.tasks.is_busy:
            # One at a time, and each is shown, so that the picture keeps up with a drag.
            if self._picture.value is not None:
                self.plot.show_picture(*self._picture.value)
            self._picture.ask((grid, rows, columns, inks), work)

    @property
    def _current(self) -> Cell | None:
        row, column = self.document.selection.row, self.document.selection.column
        return None if row is None or column is None else (row, column)

    def _cell_at(self, x: float, y: float) -> Cell:
        """Where cells are too small to point at, the nearest gap within a few pixels."""
        assert self.plot.grid is not None
        marks = self.plot.grid.marks
        point = np.clip(np.round([y, x]), 0, np.array(marks.shape) - 1).astype(int)
        per_pixel = np.array(self.plot.view.viewPixelSize()[::-1])
        reach = (_REACH_IN_PIXELS * per_pixel).astype(int)
        low, high = np.maximum(point - reach, 0), point + reach + 1
        gaps = np.argwhere(marks[low[0] : high[0], low[1] : high[1]]) + low
        if len(gaps):
            point = gaps[np.hypot(*((gaps - point) / per_pixel).T).argmin()]
        return int(point[0]), int(point[1])

    def _describe(self, x: float, y: float) -> str:
        contents, grid = self.document.contents, self.plot.grid
        if grid is None:
            return ""
        cell, survey = self._cell_at(x, y), contents.survey
        down, across = int(grid.by_column[cell[1]]), int(grid.by_row[cell[0]])
        return (
            f"{shortened(contents.place(*cell), 60)}: {shortened(contents.explanation(*cell), 200)}"
            f"\nThis {column_nouns(survey)[0]} has {counted(down, 'gap')}, "
            f"and this {row_nouns(survey)[0]} has {across:,}."
        )

    def _select(self, x: float, y: float) -> None:
        if self.plot.grid is not None:
            row, column = self._cell_at(x, y)
            self.document.select((column,), row)

    def _step(self, right: int, up: int) -> None:
        row, column = self._current or (0, 0)
        height, width = self.document.sheet.frame.shape
        if 0 <= row - up < height and 0 <= column + right < width:
            self.document.select((column + right,), row - up)

    def _zoom(self, way: int) -> None:
        if way == 0:
            self.plot.frame_grid(*self.document.sheet.frame.shape)
        else:
            self.plot.view.scaleBy((_ZOOM**way,) * 2, self._current and self._current[::-1])

    def _keep_selection_in_view(self) -> None:
        if (cell := self._current) is not None and self.plot.grid is not None:
            ranges = self.plot.view.viewRange()
            x, y = (
                0 if low < at < high else at - (low + high) / 2
                for at, (low, high) in zip(cell[::-1], ranges, strict=True)
            )
            self.plot.view.translateBy(x=x, y=y)

    def _start_afresh(self) -> None:
        self.plot.grid = None
        self._grid.forget()
        self._picture.forget()
