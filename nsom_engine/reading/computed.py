"""Finds the cells that formulas compute from the table's own values, or from a gap.

They are not reported values. A formula that only fetches a figure from elsewhere is one.
"""

import numpy as np
import pandas as pd

from nsom_engine.data.columns import guess_role
from nsom_engine.reading.formats.workbooks import UNCOMPUTED
from nsom_engine.reading.formulas.precedents import UNREADABLE, Graph, Precedents, keys_of
from nsom_engine.reading.formulas.references import ELSEWHERE
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.options import Layout, ReadOptions
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import quoted, some

_MOST_PERIODS_FROM_ONE_GAP = 2


def computed_cells(
    arrangement: Arrangement,
    values: Floats,
    texts: "dict[int, pd.Series[str]]",
    stray: Mask,
    options: ReadOptions,
    notes: list[str],
    progress: Progress,
) -> tuple[frozenset[int], Mask | None, Mask | None]:
    """`computed`, `formulas` and `from_gaps` of `Contents`."""
    if (precedents := arrangement.grid.precedents) is None:
        return frozenset(), None, None
    table = _Table(arrangement, values, texts, stray, options)
    try:
        if (graph := precedents.graph(table.has_any, progress)) is None:
            return frozenset(), None, None
        is_computed, kept, from_gaps, by_sheet = _Tracing(
            table, graph, precedents, progress
        ).result()
    except UNREADABLE as error:
        notes.append(
            f"The workbook's formulas could not be followed ({error}), so their values count as "
            "reported. Ignore any column that is computed from the others."
        )
        return frozenset(), None, None
    worded = np.nonzero(kept & stray)
    kept[worded] = arrangement.texts(*worded) != UNCOMPUTED  # which has a note of its own
    if computed := np.flatnonzero(is_computed).tolist():
        names = some(computed, lambda at: quoted(arrangement.names[at]))
        notes.append(
            f"Computed by formulas from the table's own cells, so neither used nor filled: {names}."
        )

    def places(cells: Mask) -> str:
        return some(np.argwhere(cells), lambda at: arrangement.address(*at))

    others = kept.copy()
    for sheet, cells in by_sheet.items():
        others &= ~cells
        notes.append(
            f"Formulas that depend on a gap in the sheet {sheet} are neither used nor "
            f"overwritten: {places(cells)}. Fill that sheet instead."
        )
    if others.any():
        notes.append(
            "Formulas that depend on a gap or on the table's own cells are neither used nor "
            f"overwritten: {places(others)}."
        )
    return frozenset(computed), kept if kept.any() else None, from_gaps if from_gaps.any() else None


class _Table:
    """The frame's cells, found by their row and column in the file."""

    def __init__(
        self,
        arrangement: Arrangement,
        values: Floats,
        texts: "dict[int, pd.Series[str]]",
        stray: Mask,
        options: ReadOptions,
    ) -> None:
        self.arrangement, self.stray = arrangement, stray
        self._values, self._texts, self._options = values, texts, options
        self.line_axis = int(arrangement.grid.transposed)
        self.lines = np.unique(arrangement.lines[arrangement.lines >= 0])

    def has_any(self, places: Integers) -> bool:
        is_inside = np.isin(places[:, self.line_axis], self.lines)
        return bool(np.isin(places[is_inside, 1 - self.line_axis], self.arrangement.columns).any())

    def blanks(self) -> Mask:
        blank: Mask = np.isnan(self._values) & ~self.stray
        for column, spelled in self._texts.items():
            blank[:, column] = spelled.isna()
        return blank

    def value_series(self) -> Mask:
        """All but the names and ids, by which a formula may look a figure up."""
        is_table = self.arrangement.layout is Layout.TABLE
        roles = {
            at: guess_role(
                self._texts[at] if at in self._texts else pd.Series(self._values[:, at], name=name),
                self._options.edition,
            )
            for at, name in enumerate(self.arrangement.names)
            if is_table or at in self._texts
        }
        roles |= {0: Role.LABEL} if self.arrangement.has_row_numbers else {}
        roles |= self._options.roles
        return np.array([roles.get(at) is not Role.LABEL for at in range(self._values.shape[1])])

    def numbering(self, series: Mask) -> Integers:
        """In the shape of the file's grid: each cell's place in the flattened frame, or -1."""
        arrangement = self.arrangement
        lines, columns = arrangement.places(slice(None), slice(None))
        is_placed = (lines >= 0) & series
        numbers = np.full(arrangement.grid.kinds.shape, -1)
        numbers[lines[is_placed], columns[is_placed]] = np.flatnonzero(is_placed)
        return numbers.T if self.line_axis else numbers


class _Tracing:
    def __init__(
        self, table: _Table, graph: Graph, precedents: Precedents, progress: Progress
    ) -> None:
        self._table, self._graph, self._precedents = table, graph, precedents
        self._progress, self._home = progress, precedents.sheet
        self._numbering = table.numbering(table.value_series())
        self._blank = table.blanks()
        self._cells = self._cells_at(graph.sheets, graph.places)
        """Each node's place in the flattened frame, or -1."""
        self._is_given = ~self._blank | self._in_frame(np.ones(len(graph.sheets), bool))

    def result(self) -> tuple[Mask, Mask, Mask, dict[str, Mask]]:
        """The computed series, the kept formulas, and those of either that depend on a gap.

        Also the kept formulas by the other sheet whose gap they depend on.
        """
        graph, progress = self._graph, self._progress
        followed = ~self._are_keys()[graph.users]
        is_chained, steps = self._chains()
        derived = graph.dependents(self._use_values() & ~steps, followed, progress)
        # A lookup's range may hold many gaps that have no bearing on what it finds.
        to_gaps, gapped, by_sheet = self._use_gaps(), np.zeros_like(derived), {}
        for sheet in np.unique(graph.targets[to_gaps]).tolist():
            seeds = to_gaps & (graph.targets == sheet)
            gapped |= (nodes := graph.dependents(seeds, followed & graph.is_single, progress))
            by_sheet[self._precedents.sheet_names[sheet]] = self._in_frame(nodes)
        is_computed = self._mostly(derived | (gapped & is_chained))
        is_formula = self._in_frame(np.ones_like(derived))
        kept = np.where(is_computed, is_formula & self._blank, self._in_frame(derived | gapped))
        from_gaps = self._in_frame(
            graph.dependents(to_gaps | self._use_own_gaps(), followed, progress)
        )
        by_sheet = {name: own for name, cells in by_sheet.items() if (own := cells & kept).any()}
        return is_computed, kept, from_gaps & (kept | is_computed), by_sheet

    def _use_own_gaps(self) -> Mask:
        """The links to an area with any of the table's gaps."""
        gaps = np.argwhere((self._numbering >= 0) & self._blank.ravel()[self._numbering])
        found: Mask = self._graph.targets == self._home
        found[found] = self._graph.cover_any(np.flatnonzero(found), gaps)
        return found

    def _cells_at(self, sheets: Integers, places: Integers) -> Integers:
        inside = (sheets == self._home) & (places < self._numbering.shape).all(axis=1)
        cells = np.full(len(sheets), -1)
        cells[inside] = self._numbering[tuple(places[inside].T)]
        return cells

    def _in_frame(self, nodes: Mask) -> Mask:
        found = np.zeros(self._blank.size, bool)
        found[self._cells[nodes & (self._cells >= 0)]] = True
        return found.reshape(self._blank.shape)

    def _mostly(self, nodes: Mask) -> Mask:
        """The series in which these are most of the cells that hold anything."""
        found: Mask = 2 * self._in_frame(nodes).sum(axis=0) > self._is_given.sum(axis=0)
        return found

    def _are_keys(self) -> Mask:
        """The dates and names. One that is shown only beside a figure is still no figure."""
        graph, table, axis = self._graph, self._table, self._table.line_axis
        keys = *table.arrangement.date_columns, *table.arrangement.group_columns
        is_key = np.isin(graph.places[:, 1 - axis], keys) & (graph.sheets == self._home)
        return np.asarray(is_key & np.isin(graph.places[:, axis], table.lines))

    def _use_values(self) -> Mask:
        """The links to any of the table's value cells."""
        found, is_value = self._graph.targets == self._home, self._numbering >= 0
        for axis in (0, 1):
            start, stop = self._graph.among(np.flatnonzero(is_value.any(axis=1 - axis)), axis)
            found &= start < stop
        return np.asarray(found)

    def _chains(self) -> tuple[Mask, Mask]:
        """The nodes of series like =B2*(1+Raw!B3), and their links to a figure of their own.

        Each cell brings news from another sheet, so the series is as good as reported, until it
        meets a gap.
        """
        graph, width = self._graph, self._blank.shape[1]
        own, used = self._cells[graph.users], self._cells_at(graph.targets, graph.firsts)
        steps = graph.is_single & (own >= 0) & (used >= 0) & (own % width == used % width)
        fetches = (graph.targets != self._home) & (graph.moves.any(axis=1) | ~graph.is_single)
        is_chained = self._users_of(steps) & self._users_of(fetches)
        is_chained &= self._mostly(is_chained)[self._cells % width]
        return is_chained, steps & is_chained[graph.users] & ~self._blank.ravel()[used]

    def _users_of(self, links: Mask) -> Mask:
        return np.bincount(self._graph.users[links], minlength=len(self._cells)) > 0

    def _use_gaps(self) -> Mask:
        """The links to a single empty cell on another sheet."""
        graph, axis = self._graph, self._table.line_axis
        found = graph.is_single & ~np.isin(graph.targets, (self._home, ELSEWHERE))
        sheets, places = graph.targets[found], graph.firsts[found]
        found[found] = self._precedents.are_empty(sheets, places, self._progress)
        # An empty cell to which period after period is tied is a setting, such as an unused fee.
        tied = np.flatnonzero(found & ~graph.moves[:, axis])
        lines = pd.Series(graph.places[graph.users[tied], axis])
        periods = lines.groupby(keys_of(graph.targets[tied], graph.firsts[tied])).transform(
            "nunique"
        )
        found[tied] = periods <= _MOST_PERIODS_FROM_ONE_GAP
        return found
