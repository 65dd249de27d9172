"""Moves the fills of each row onto its equations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nsom_engine.data.assumptions import Leeway
from nsom_engine.data.equations import Equation
from nsom_engine.data.joint_errors import JointErrors
from nsom_engine.data.survey import Survey
from nsom_engine.support.arrays import Floats, Integers, Mask, blocks

_FREE = 1e3
"""The leeway of a blank that is not filled, which takes up whatever is left."""
_LEAST_LEEWAY = 1e-3


@dataclass(frozen=True, eq=False)
class Balance:
    """An equation as the sheet keeps it."""

    equation: Equation
    void: Integers
    """The rows in which it says nothing, as its total left out a blank."""
    is_choice: bool
    """Its columns are indicators, of which one is 1."""


def linked(balances: Sequence[Balance]) -> list[list[Balance]]:
    """Groups that share no column."""
    groups: list[list[Balance]] = []
    for new in balances:
        columns = new.equation.columns
        met = [g for g in groups if any(np.isin(b.equation.columns, columns).any() for b in g)]
        groups = [g for g in groups if g not in met] + [[*(b for g in met for b in g), new]]
    return groups


def places_of_fills(surveyed: Survey, columns: Integers) -> tuple[Integers, Integers]:
    """The rows with a fill in these columns, and each cell's place among the fills, or -1."""
    filled, has_fill = surveyed.filled, np.zeros(len(surveyed.values), bool)
    owns = [filled.in_column(column) for column in columns.tolist()]
    for own in owns:
        has_fill[filled.rows[own]] = True
    rows = np.flatnonzero(has_fill)
    places = np.full((len(rows), len(columns)), -1)
    for at, own in enumerate(owns):
        places[rows.searchsorted(filled.rows[own]), at] = np.arange(own.start, own.stop)
    return rows, places


@dataclass(frozen=True, eq=False)
class System:
    """Equations that are solved together."""

    balances: Sequence[Balance]
    columns: Integers
    scales: Floats
    """The columns' standard deviations."""
    errors: JointErrors | None

    def balanced(self, surveyed: Survey, fills: Floats, leeway: Leeway) -> Floats:
        fills = fills.copy()
        for rows in self._blocks(surveyed, leeway):
            cells = rows.cells(fills)
            if leeway.random and self.errors:
                cells += self._lacking_noise(rows, self.errors, leeway, leeway.random)
            cells = rows.projected(cells, rows.is_unknown)
            if leeway.is_rounded:
                cells = self._whole(rows, cells, leeway)
            fills[rows.places[rows.is_fill]] = rows.tidied(cells)[rows.is_fill]
        return fills

    def intervals(
        self, surveyed: Survey, fills: Floats, lower: Floats, upper: Floats, leeway: Leeway
    ) -> tuple[Floats, Floats]:
        """They move with their fills, and hold no value that the rest of the row rules out."""
        lower, upper = lower.copy(), upper.copy()
        for rows in self._blocks(surveyed, leeway):
            before = rows.cells(fills)
            after = rows.tidied(rows.projected(before, rows.is_unknown))
            is_decided, reaches = rows.decided(after)
            (least, most), floors = rows.feasible(), np.zeros(after.shape)
            if self.errors:
                roots = self.errors.roots(
                    rows.is_unknown[rows.has_several], after[rows.has_several]
                )
                floors[rows.has_several] = self.errors.score * np.linalg.norm(roots, axis=2)
                floors[:, rows.is_indicator] = 0
            for ends, sign in (lower, -1), (upper, 1):
                moved = rows.cells(ends) + np.where(rows.is_indicator, 0, after - before)
                moved = sign * np.maximum(sign * moved, sign * after + floors)
                moved = np.where(is_decided, after + sign * reaches, moved.clip(least, most))
                moved = moved.clip(rows.lowest, rows.highest)
                ends[rows.places[rows.is_fill]] = moved[rows.is_fill]
        return lower, upper

    @cached_property
    def weights(self) -> Floats:
        weights = np.zeros((len(self.balances), len(self.columns)))
        for row, each in zip(weights, self.balances, strict=True):
            row[self.columns.searchsorted(each.equation.columns)] = each.equation.weights
        return weights

    @cached_property
    def choices(self) -> Mask:
        """For each set of indicators, its columns."""
        choices: Mask = self.weights[[each.is_choice for each in self.balances]] != 0
        return choices

    def _blocks(self, surveyed: Survey, leeway: Leeway) -> Iterator["_Rows"]:
        rows, places = places_of_fills(surveyed, self.columns)
        for part in blocks(len(rows), len(self.columns) ** 2) if rows.size else ():
            yield _Rows(self, surveyed.values, rows[part], places[part], leeway)

    def _lacking_noise(
        self, rows: "_Rows", errors: JointErrors, leeway: Leeway, random: np.random.Generator
    ) -> Floats:
        """What a method's draw lacks of the joint errors' variance."""
        noise, at = np.zeros(rows.places.shape), rows.has_several
        centres = rows.projected(rows.cells(leeway.centres), rows.is_unknown)
        roots = errors.roots(rows.is_unknown[at], centres[at])
        had = leeway.widths[rows.places[at]] / (2 * errors.score) / np.linalg.norm(roots, axis=2)
        noise[at] = np.einsum("rij,rj->ri", roots, random.normal(size=had.shape))
        noise[at] *= np.sqrt(1 - had.clip(max=1) ** 2)
        return np.where(rows.is_fill & ~rows.is_indicator, noise, 0)

    def _whole(self, rows: "_Rows", cells: Floats, leeway: Leeway) -> Floats:
        """Settles one choice or count at a time, and lets the rest of the row make up for it."""
        is_free = rows.is_unknown.copy()
        for members in self.choices:
            chances = rows.projected(np.where(is_free, rows.cells(leeway.centres), cells), is_free)
            chances = chances[:, members].clip(1e-9)
            if leeway.random:  # a race of exponential clocks
                chances /= leeway.random.exponential(size=chances.shape)
            is_open = is_free[:, members]
            is_due = ~(~is_open & (cells[:, members] == 1)).any(axis=1, keepdims=True)
            winners = np.where(is_open, chances, -1).argmax(axis=1, keepdims=True)
            chosen = (np.arange(members.sum()) == winners) & is_due
            cells[:, members] = np.where(is_open, chosen, cells[:, members])
            is_free[:, members] = False
            cells = rows.projected(cells, is_free)
        is_whole = leeway.whole[rows.places] & rows.is_fill
        while (at := np.flatnonzero((is_free & is_whole).any(axis=1))).size:
            surest = np.where((is_free & is_whole)[at], rows.widths[at], np.inf).argmin(axis=1)
            cells[at, surest], is_free[at, surest] = cells[at, surest].round(), False
            cells = rows.projected(cells, is_free, at)
        return cells


class _Rows:
    """Some rows with fills, in a system's columns."""

    def __init__(
        self, system: System, values: Floats, rows: Integers, places: Integers, leeway: Leeway
    ) -> None:
        self.places, self.is_fill = places, places >= 0
        self.is_indicator = system.choices.any(axis=0)
        self._values, self._scales = values[np.ix_(rows, system.columns)], system.scales
        self.is_unknown = np.isnan(self._values)
        self.has_several = self.is_unknown.sum(axis=1) > 1
        self.lowest = np.where(self.is_fill, leeway.lowest[places], -np.inf)
        self.highest = np.where(self.is_fill, leeway.highest[places], np.inf)
        widths = np.where(self.is_indicator, 1, leeway.widths[places] / self._scales)
        self.widths = np.where(self.is_fill, np.nan_to_num(widths).clip(_LEAST_LEEWAY, 10), _FREE)
        # In standard units, and each equation of unit length.
        lengths = np.linalg.norm(system.weights * self._scales, axis=1)
        self._weights = system.weights / lengths[:, None]
        equations = [each.equation for each in system.balances]
        self._constants = np.array([each.constant for each in equations]) / lengths
        self._reaches = np.array([each.reach for each in equations]) / lengths
        self._applies = np.column_stack([~np.isin(rows, each.void) for each in system.balances])

    def cells(self, fills: Floats) -> Floats:
        return np.where(self.is_fill, fills[self.places], np.nan_to_num(self._values))

    def projected(self, cells: Floats, is_free: Mask, at: Integers | None = None) -> Floats:
        """Weighted least squares. A cell that passes a limit stays there, and the rest go again."""
        cells, is_free = cells.copy(), is_free.copy()
        at = np.flatnonzero(is_free.any(axis=1)) if at is None else at
        while at.size:
            widths = self.widths[at] * is_free[at] * self._scales
            moves = _inverse(self._matrices(widths, at)) @ self._misses(cells, at)[:, :, None]
            moved = cells[at] + widths * moves[:, :, 0]
            cells[at] = moved.clip(self.lowest[at], self.highest[at])
            is_held = (cells[at] != moved) & is_free[at] & np.isfinite(moved)
            is_free[at] &= ~is_held
            at = at[is_held.any(axis=1)]
        return cells

    def decided(self, cells: Floats) -> tuple[Mask, Floats]:
        """The cells that the equations leave no choice in, and how far rounding may take each."""
        every = np.arange(len(cells))
        matrices = self._matrices(self.is_unknown * self._scales, every)
        inverses = _inverse(matrices)
        is_decided = np.einsum("rce,rec->rc", inverses, matrices) > 1 - 1e-9
        # A row that cannot be balanced within its limits is one that breaks the rule.
        is_off = np.abs(self._misses(cells, every)) > 2 * self._reaches + 1e-9
        is_decided &= ~(is_off @ (self._weights != 0))
        reaches = np.abs(inverses) @ self._reaches
        return is_decided, np.where(reaches < 1e-8, 0, reaches * self._scales)

    def feasible(self) -> tuple[Floats, Floats]:
        """The least and the most that each cell can be while the others keep their limits."""
        ends = [np.where(self.is_unknown, end, self._values) for end in (self.lowest, self.highest)]
        least, most = ends[0].copy(), ends[1].copy()
        for number, weights in enumerate(self._weights):
            own, rows = np.flatnonzero(weights), self._applies[:, number, None]
            terms = np.sort([end[:, own] * weights[own] for end in ends], axis=0)
            rests = [
                self._constants[number] - _sum_of_others(each, far) - way * self._reaches[number]
                for each, far, way in ((terms[0], -np.inf, -1), (terms[1], np.inf, 1))
            ]
            low, high = np.sort(np.array(rests) / weights[own], axis=0)
            least[:, own] = np.where(rows, np.maximum(least[:, own], low), least[:, own])
            most[:, own] = np.where(rows, np.minimum(most[:, own], high), most[:, own])
        is_possible = least <= most
        return np.where(is_possible, least, -np.inf), np.where(is_possible, most, np.inf)

    def tidied(self, cells: Floats) -> Floats:
        """Without the arithmetic's last digits, so that 0.3 - 0.1 is 0.2."""
        for column, scale in enumerate(self._scales):
            cells[:, column] = cells[:, column].round(10 - int(np.log10(scale).clip(-200, 10)))
        tidy: Floats = cells.clip(self.lowest, self.highest) + 0.0  # not -0
        return tidy

    def _matrices(self, widths: Floats, at: Integers) -> Floats:
        matrices: Floats = self._weights * self._applies[at][:, :, None] * widths[:, None, :]
        return matrices

    def _misses(self, cells: Floats, at: Integers) -> Floats:
        misses: Floats = (self._constants - cells[at] @ self._weights.T) * self._applies[at]
        return misses


def _inverse(matrices: Floats) -> Floats:
    if matrices.shape[1] > 1:
        return np.asarray(np.linalg.pinv(matrices, rtol=1e-10), float)
    squares = (matrices**2).sum(axis=2, keepdims=True)
    inverses: Floats = (matrices / np.where(squares > 0, squares, 1)).transpose(0, 2, 1)
    return inverses


def _sum_of_others(terms: Floats, infinity: float) -> Floats:
    is_open = np.isinf(terms)
    finite = np.where(is_open, 0, terms)
    is_unbounded = is_open.sum(axis=1, keepdims=True) > is_open
    return np.where(is_unbounded, infinity, finite.sum(axis=1, keepdims=True) - finite)
