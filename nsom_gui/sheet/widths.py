"""Widths of columns, from a few cells of each: measuring them all would take many seconds."""

from itertools import islice

import numpy as np
from PySide6.QtGui import QFont, QFontMetrics

from nsom_engine.support.arrays import Integers
from nsom_gui.common.plain_text import shortened
from nsom_gui.sheet.contents import Contents
from nsom_gui.sheet.painting import PADDING

_MOST_CELLS_MEASURED = 1500
_MOST_ROWS_SEARCHED = 300
_NARROWEST, _WIDEST = 8, 21


class Widths:
    """They stay with their columns when those are sorted or hidden."""

    def __init__(self, contents: Contents, metrics: QFontMetrics) -> None:
        self._metrics, self._digit = metrics, metrics.horizontalAdvance("0")
        height, width = contents.sheet.frame.shape
        rows = np.unique(np.linspace(0, height - 1, min(height, _MOST_ROWS_SEARCHED)).astype(int))
        some_rows = [*rows[:: max(len(rows) // 8, 1)].tolist(), *rows[-1:].tolist()]
        self.of_labels = self._fitted(["", *map(contents.sheet.row_label, some_rows)], 3)
        largest = np.nan_to_num(np.abs(contents.survey.values[rows])).argmax(axis=0)
        stray = np.asarray(contents.sheet.locked.any(axis=0))
        some_rows = some_rows[: _MOST_CELLS_MEASURED // max(width, 1)]
        self._widths: dict[int, int] = {}
        for column in range(width):
            measured = [*some_rows, int(rows[largest[column]])]
            if stray[column]:
                measured.append(int(contents.sheet.locked[:, column].argmax()))
            cells = measured if column < _MOST_CELLS_MEASURED else []
            texts = [contents.name(column), *(contents.text(row, column) for row in cells)]
            self._widths[column] = self._fitted(texts, _NARROWEST)

    def of(self, contents: Contents, columns: Integers, dragged: dict[int, int]) -> list[int]:
        """`dragged` are the widths that columns last had in the view."""
        widths = self._widths
        widths.update(dragged)
        for column, reporter in contents.added.items():
            heading = self._metrics.horizontalAdvance(shortened(contents.name(column), 30))
            widths[column] = max(widths[reporter], heading + 3 * PADDING)
        return [widths[column] for column in columns.tolist()]

    def for_own_values(
        self, contents: Contents, before: Contents | None, font: QFont
    ) -> dict[int, int]:
        """By column, what its new values set by hand need: they are bold, and keep every digit."""
        earlier, needed = before.own if before else {}, dict[int, int]()
        if contents.own is earlier:
            return needed
        bold = QFont(font)
        bold.setBold(True)
        metrics = QFontMetrics(bold)
        new = (cell for cell, own in contents.own.items() if own != earlier.get(cell))
        for row, column in islice(new, _MOST_ROWS_SEARCHED):
            width = metrics.horizontalAdvance(shortened(contents.text(row, column), 80))
            width = min(width, _WIDEST * self._digit) + 2 * PADDING
            needed[column] = max(needed.get(column, 0), width)
        return needed

    def _fitted(self, texts: list[str], narrowest: int) -> int:
        digit = self._digit
        widest = max(self._metrics.horizontalAdvance(shortened(text, 80)) for text in texts)
        return min(max(widest + digit, narrowest * digit), _WIDEST * digit) + 2 * PADDING
