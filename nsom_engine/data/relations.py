"""Exact relations among a sheet's numbers: equations, orderings and running counts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, permutations

import numpy as np

from nsom_engine.data.assumptions import Assumption, Leeway, Structure
from nsom_engine.data.balancing import Balance, System, linked, places_of_fills
from nsom_engine.data.blank_totals import left_out
from nsom_engine.data.equations import Equation, find_equations
from nsom_engine.data.joint_errors import JointErrors
from nsom_engine.data.nav_events import nav_events_of
from nsom_engine.data.orderings import Pair, find_pairs
from nsom_engine.data.running_counts import RunningCount, find_running_counts
from nsom_engine.data.survey import Survey, filled_cells
from nsom_engine.settings import Assumed, Quantity, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.wording import listed

_MOST_ROWS, _MOST_COLUMNS = 3000, 130
_FEWEST_VALUES = 6
_SIZES = 1e-100, 1e100
_MOST_TERMS_NAMED = 8


@dataclass(frozen=True, eq=False)
class Relations:
    """They are one structure because a fill must obey them all at once."""

    assumptions: tuple[Assumption, ...]
    counts: Sequence[RunningCount] = ()
    pairs: Sequence[Pair] = ()
    systems: Sequence[System] = ()
    misleading: dict[int, Integers | slice] = field(default_factory=dict)
    """By column, the rows of the totals that left out a blank."""
    mistyped: Mapping[int, Integers] = field(default_factory=dict)
    """By column, the rows whose values bound nothing."""
    leeway: Leeway | None = None

    def within(self, leeway: Leeway) -> "Relations":
        return replace(self, leeway=leeway)

    def for_learning(self, values: Floats) -> Floats:
        values = values.copy(order="F") if self.misleading else values
        for column, rows in self.misleading.items():
            # No method learns from a constant, and `Imputer` can still fill it.
            is_all = isinstance(rows, slice)
            values[rows, column] = np.nanmedian(values[:, column]) if is_all else np.nan
        return values

    def impose(self, surveyed: Survey, fills: Floats) -> Floats:
        leeway = self._narrowed(surveyed)
        fills = self._in_order(surveyed, fills, leeway)
        for system in self.systems:
            fills = system.balanced(surveyed, fills, leeway)
        return leeway.snapped(fills) if leeway.is_rounded else fills

    def impose_interval(
        self, surveyed: Survey, fills: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats]:
        leeway = replace(self._narrowed(surveyed), is_rounded=False)
        fills, lower, upper = (self._in_order(surveyed, v, leeway) for v in (fills, lower, upper))
        for system in self.systems:
            lower, upper = system.intervals(surveyed, fills, lower, upper, leeway)
        return leeway.snapped(lower), leeway.snapped(upper)

    def _narrowed(self, surveyed: Survey) -> Leeway:
        """With the limits that reported values set. A column's own limits come first."""
        leeway = self.leeway
        assert leeway, "see `within`"
        lowest, highest, whole = leeway.lowest.copy(), leeway.highest.copy(), leeway.whole.copy()

        def narrow(places: Integers, least: Floats | float, most: Floats | float) -> None:
            is_whole = whole[places]
            least = np.where(is_whole, np.ceil(least), least)
            most = np.where(is_whole, np.floor(most), most)
            lowest[places] = np.fmin(np.fmax(lowest[places], least), highest[places])
            highest[places] = np.fmax(np.fmin(highest[places], most), lowest[places])

        for count in self.counts:
            whole[surveyed.filled.in_column(count.column)] |= count.is_whole
            narrow(*count.ends(surveyed))

        def beside(places: Integers, column: int) -> Floats:
            rows = surveyed.filled.rows[places]
            is_mistyped = np.isin(rows, self.mistyped.get(column, []))
            return np.where(is_mistyped, np.nan, surveyed.values[rows, column])

        for high, low in _implied(self.pairs):
            above, below = (np.r_[surveyed.filled.in_column(column)] for column in (high, low))
            narrow(above, beside(above, low), np.inf)
            narrow(below, -np.inf, beside(below, high))
        return replace(leeway, lowest=lowest, highest=highest, whole=whole)

    def _in_order(self, surveyed: Survey, fills: Floats, leeway: Leeway) -> Floats:
        for count in self.counts:
            fills = count.in_order(surveyed, fills)
        fills, both = fills.copy(), []
        for column in {*(count.column for count in self.counts), *chain(*self.pairs)}:
            own = surveyed.filled.in_column(column)
            fills[own] = np.where(
                leeway.whole[own] & leeway.is_rounded, fills[own].round(), fills[own]
            )
            fills[own] = fills[own].clip(leeway.lowest[own], leeway.highest[own])
        for pair in _implied(self.pairs):
            places = places_of_fills(surveyed, np.array(pair))[1]
            both.append(places[(places >= 0).all(axis=1)].T)
        for high, low in both:  # two fills meet, and the surer moves less
            doubts = leeway.widths[high] ** 2, leeway.widths[low] ** 2
            share = np.divide(doubts[1], sum(doubts), np.full(len(low), 0.5), where=sum(doubts) > 0)
            met = fills[low] - share * (fills[low] - fills[high]).clip(0)
            met = np.where(leeway.whole[low] & leeway.is_rounded, met.round(), met)
            fills[low] = np.minimum(met, leeway.highest[high]).clip(leeway.lowest[low])
        for high, low in both:
            least = np.where(
                leeway.whole[high] & leeway.is_rounded, np.ceil(fills[low]), fills[low]
            )
            fills[high] = np.maximum(fills[high], least).clip(max=leeway.highest[high])
        return fills


def find_relations(surveyed: Survey, settings: Settings) -> list[Structure]:
    """Only those that bear on a fill. From the past only, nothing across a row is learnt."""
    has_fills = np.asarray(filled_cells(surveyed.status).any(axis=0))
    if not has_fills.any():
        return []

    def stands(assumption: Assumption) -> bool:
        assumptions.append(assumption)
        return (assumption.column, assumption.kind) not in settings.overruled

    assumptions: list[Assumption] = []
    counts = [count for count, said in find_running_counts(surveyed, settings) if stands(said)]
    columns, sample = _sample(surveyed)
    if settings.past_only or len(columns) < 2:
        return [Relations(tuple(assumptions), counts)] if assumptions else []

    values, names = surveyed.values, surveyed.dataset.ids
    mistyped = events.hidden if (events := nav_events_of(surveyed)) else {}
    equations, balances, totals = find_equations(sample), [], dict[int, Integers]()
    for group in linked([_balance(each, columns, sample) for each in equations]):
        for each in group if any(has_fills[b.equation.columns].any() for b in group) else ():
            rows, own = left_out(each.equation, values, names)
            if stands(_stated(each, names, own)):
                void = np.union1d(rows, _thrown_off(each.equation, values, mistyped))
                balances.append(replace(each, void=void))
                totals |= {j: np.union1d(rows, totals.get(j, rows)) for j in own.tolist()}
    systems = []
    for group in linked(balances):
        own = np.unique(np.concatenate([each.equation.columns for each in group]))
        at, is_choice = columns.searchsorted(own), all(each.is_choice for each in group)
        errors = None if is_choice else JointErrors.of(sample, at, settings.coverage)
        systems.append(System(group, own, np.nanstd(sample[:, at], axis=0), errors))

    pairs = _pairs(surveyed, columns, sample, equations)
    pairs = pairs if any(has_fills[list(pair)].any() for pair in pairs) else []
    pairs = [pair for own, said in _grouped(pairs, names) if stands(said) for pair in own]
    misleading = _misleading(totals, balances, has_fills)
    found = Relations(tuple(assumptions), counts, pairs, systems, misleading, mistyped)
    return [found] if assumptions else []


def _misleading(
    totals: dict[int, Integers], balances: Sequence[Balance], has_fills: Mask
) -> dict[int, Integers | slice]:
    """`totals` has the rows in which each left out a blank. A grand total is as wrong there."""
    totals = dict(totals)
    for each in [*balances] * 2:
        subject, *parts = each.equation.columns.tolist()
        if not each.void.size and (rows := [totals[j] for j in parts if j in totals]):
            totals[subject] = np.unique(np.concatenate([*rows, totals.get(subject, rows[0])]))
    # Hidden cells would be solved from what is left of a total, and the real gaps cannot be.
    in_doubt = [each.equation.columns for each in balances if each.void.size]
    is_unsure = any(np.isin(own, list(totals)).sum() > 1 for own in in_doubt)
    return {j: rows if has_fills[j] or is_unsure else np.s_[:] for j, rows in totals.items()}


def _thrown_off(equation: Equation, values: Floats, mistyped: Mapping[int, Integers]) -> Integers:
    """The rows in which a value that looks mistyped would ask the unheard-of of the blanks."""
    flagged = [mistyped.get(column, np.empty(0, np.intp)) for column in equation.columns.tolist()]
    if not (rows := np.unique(np.concatenate(flagged))).size:
        return rows
    terms = values[:, equation.columns] * equation.weights
    needed, is_blank = equation.constant - np.nansum(terms[rows], axis=1), np.isnan(terms[rows])
    for at, own in enumerate(flagged):
        terms[own, at] = np.nan
    least, most = (is_blank @ end.reduce(terms, axis=0) for end in (np.fmin, np.fmax))
    thrown: Integers = rows[(needed < least - equation.reach) | (needed > most + equation.reach)]
    return thrown


def _pairs(
    surveyed: Survey, columns: Integers, sample: Floats, equations: Sequence[Equation]
) -> list[Pair]:
    values, names = surveyed.values, [surveyed.dataset.ids[j] for j in columns]
    tied = {pair for each in equations for pair in permutations(each.columns.tolist(), 2)}
    # One share class earns more than another every month, until its fee changes.
    is_loose = np.isin(surveyed.quantities, [Quantity.RETURN, Quantity.YES_NO])[columns]
    pairs = [
        (int(columns[a]), int(columns[b])) for a, b in find_pairs(sample, names, is_loose, tied)
    ]
    return [(high, low) for high, low in pairs if not (values[:, high] < values[:, low]).any()]


def _sample(surveyed: Survey) -> tuple[Integers, Floats]:
    """The columns that vary, of a wide sheet those at its two ends, and some rows of them."""
    rows = surveyed.rows[:: len(surveyed.rows) // _MOST_ROWS + 1]
    columns = np.flatnonzero([quantity != Quantity.CODE for quantity in surveyed.quantities])
    if len(columns) > _MOST_COLUMNS:
        columns = np.append(columns[: _MOST_COLUMNS // 2], columns[-_MOST_COLUMNS // 2 :])
    sample = surveyed.values[np.ix_(rows, columns)]
    least = np.fmin.reduce(sample, axis=0, initial=np.inf)
    most = np.fmax.reduce(sample, axis=0, initial=-np.inf)
    sizes = np.maximum(np.abs(least), np.abs(most))
    is_usable = (least < most) & (sizes > _SIZES[0]) & (sizes < _SIZES[1])
    is_usable &= (~np.isnan(sample)).sum(axis=0) >= _FEWEST_VALUES
    return columns[is_usable], sample[:, is_usable]


def _balance(equation: Equation, columns: Integers, sample: Floats) -> Balance:
    is_choice = equation.constant == 1 and (equation.weights == 1).all()
    is_choice &= np.isin(np.nan_to_num(sample[:, equation.columns]), (0, 1)).all()
    in_sheet = replace(equation, columns=columns[equation.columns])
    return Balance(in_sheet, np.empty(0, np.intp), bool(is_choice))


def _stated(balance: Balance, names: Sequence[str], totals: Integers) -> Assumption:
    equation = balance.equation
    (subject, *parts), constant = equation.columns.tolist(), equation.constant
    everyone = listed(names[column] for column in sorted(equation.columns))
    if balance.is_choice:
        text = f"Exactly one of {everyone} is 1."
    elif (equation.weights == 1).all():
        text = f"{everyone} add up to {constant:,.10g}."
    elif len(parts) > 1 and not constant and np.allclose(equation.weights[1:], -1 / len(parts)):
        text = f"{names[subject]} is the average of {listed(names[j] for j in sorted(parts))}."
    else:
        terms = sorted(
            zip(-equation.weights[1:], equation.columns[1:], strict=True), key=_gains_first
        )
        words = [
            ("− " if weight < 0 else "+ ")
            + ("" if abs(weight) == 1 else f"{abs(weight):.6g} × ")
            + names[column]
            for weight, column in terms
        ]
        if len(words) > _MOST_TERMS_NAMED:
            words[3:-1] = ["+ …"]
        words += [f"{'−' if constant < 0 else '+'} {abs(constant):,.6g}"] * bool(constant)
        text = f"{names[subject]} is {' '.join(words).removeprefix('+ ')}."
    if totals.size:
        text += " That leaves out a blank, so it is not used to fill one."
    return Assumption(subject, Assumed.RELATION, text)


def _gains_first(term: tuple[float, int]) -> tuple[bool, int]:
    return term[0] < 0, term[1]


def _grouped(pairs: list[Pair], names: Sequence[str]) -> Iterator[tuple[list[Pair], Assumption]]:
    """In few sentences, each about the column that bounds the most others."""
    while pairs:
        ends = Counter((side, pair[side]) for side in (0, 1) for pair in pairs)
        side, column = ends.most_common(1)[0][0]
        own = [pair for pair in pairs if pair[side] == column]
        pairs = [pair for pair in pairs if pair[side] != column]
        others = listed(names[pair[1 - side]] for pair in own)
        text = f"{names[column]} is at {'most' if side else 'least'} {others}."
        yield own, Assumption(column, Assumed.RELATION, text)


def _implied(pairs: Sequence[Pair]) -> list[Pair]:
    """High is at least Low in a row that has neither Open nor Close."""
    known = set(pairs)
    while more := {(a, d) for a, b in known for c, d in pairs if b == c and a != d} - known:
        known |= more
    return sorted(known)
