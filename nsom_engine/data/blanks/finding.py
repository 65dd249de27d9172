"""Tries the rules for blanks in turn. From the past only, each date goes by the earlier ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.data.blanks.deciders import alternatives, decided
from nsom_engine.data.blanks.endings import wiped_out
from nsom_engine.data.blanks.meanings import means_none, rare, same_as_above
from nsom_engine.data.blanks.rules import Rule, View, wanders
from nsom_engine.data.rhythms import (
    QUARTERS,
    Rhythm,
    periods_of,
    quarterly_so_far,
    slower_series,
)
from nsom_engine.data.row_index import MONTHLY, RowIndex
from nsom_engine.data.status import Status
from nsom_engine.settings import NUMERIC_ROLES, Quantity, Role, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask

_FIRST_REVIEW, _BETWEEN_REVIEWS = 12, 1.5


@dataclass(frozen=True)
class Group:
    """The rows of the frame in which a rule explains a column's blanks."""

    rule: Rule
    rows: Integers
    rhythm: Rhythm | None = None


def find_groups(
    view: View, index: RowIndex, quantities: Sequence[Quantity], settings: Settings
) -> list[Group]:
    """Where groups overlap, the later one stands."""
    if not view.rows.size or view.present.all():
        return []
    if settings.past_only:
        groups = [*_from_the_past(view, index), *_quarters_so_far(view, index)]
    else:
        groups = list(_groups(view, view, index, quantities))
    if view.has_time:
        ends = wiped_out(view, settings.percent, settings.past_only)
        groups += [_group(rule, view) for rule in ends]
    return groups


def _groups(
    seen: View, target: View, index: RowIndex, quantities: Sequence[Quantity] | None
) -> Iterator[Group]:
    """The rules that are found in `seen`, in the rows of `target`. A column takes its first."""
    rules: dict[int, Rule] = {}
    for rule in (*alternatives(seen), *decided(seen)):
        if seen.roles[rule.column] in (Role.NUMBER, Role.CATEGORY):
            rules.setdefault(rule.column, rule)
    # Above must also be earlier, if nothing later may be used.
    if seen is target or (np.diff(np.append(seen.rows, target.rows)) > 0).all():
        in_file = seen if (np.diff(seen.rows) > 0).all() else seen.take(np.sort(seen.rows))
        rules |= {rule.column: rule for rule in same_as_above(in_file)}
    for rule in means_none(seen):
        rules.setdefault(rule.column, rule)
    slower = [each for each in _slower(seen, index, quantities) if each.rule.column not in rules]
    for rule in rare(seen):
        if all(each.rule.column != rule.column for each in slower):
            rules.setdefault(rule.column, rule)
    yield from (_group(rule, target) for rule in rules.values())
    if seen is target:
        yield from slower
        return
    for each in slower:
        if each.rows[-1] == seen.rows[-1] and each.rhythm != QUARTERS:
            # It lasts until the series reports twice running.
            present = target.present[:, each.rule.column]
            has_ended = np.logical_or.accumulate(present & np.append(False, present[:-1]))
            yield replace(each, rows=target.rows[~has_ended])


def _group(rule: Rule, view: View) -> Group:
    return Group(rule, view.rows[rule.holds(view) & ~view.present[:, rule.column]])


def _from_the_past(view: View, index: RowIndex) -> Iterator[Group]:
    """The rules are looked for again at fixed lengths, so later rows cannot change a verdict."""
    start = _FIRST_REVIEW
    while start < len(view.rows):
        stop = int(start * _BETWEEN_REVIEWS)
        seen, target = view.take(view.rows[:start]), view.take(view.rows[start:stop])
        yield from _groups(seen, target, index, None)
        start = stop


def _slower(view: View, index: RowIndex, quantities: Sequence[Quantity] | None) -> Iterator[Group]:
    """A NAV is left out: it is the same whenever it was last reported."""
    if index.frequency is None or index.dates is None or index.time is None:
        return
    values = view.values if view.present is view.reported else view.values[view.rows]
    if quantities is None:
        returns = np.asarray((values < 0).any(axis=0))
        amounts = np.array([role in NUMERIC_ROLES for role in view.roles]) & ~returns
        others = amounts
    else:
        kinds = np.array(quantities, dtype=object)
        returns, others = kinds == Quantity.RETURN, kinds == Quantity.OTHER
        amounts = others | (kinds == Quantity.COUNT)
    compounds = returns | (others & returns.any())
    known, days = ~np.isnan(values), index.time[view.rows]
    for j, rhythm, stretch in slower_series(known, days, index.frequency, returns | amounts):
        if returns[j] or not wanders(values[known[:, j], j]) or _may_be_returns(values, returns, j):
            rhythm = replace(rhythm, compounds=bool(compounds[j]))
            yield _slower_group(view, j, rhythm, view.rows[stretch])


def _may_be_returns(values: Floats, returns: Mask, column: int) -> bool:
    """A smooth series that has never lost is told from a NAV by its size beside the returns."""
    if not returns.any():
        return False
    return bool(np.nanmedian(values[:, column]) < np.nanmax(np.abs(values[:, returns.argmax()])))


def _quarters_so_far(view: View, index: RowIndex) -> Iterator[Group]:
    if index.frequency != MONTHLY or index.time is None:
        return
    values = view.values[view.rows]
    has_returns = np.logical_or.accumulate((values < 0).any(axis=1, keepdims=True))
    months = periods_of(index.time[view.rows], MONTHLY)
    stretches = quarterly_so_far(~np.isnan(values), months) & has_returns
    for j in np.flatnonzero(stretches.any(axis=0)).tolist():
        yield _slower_group(view, j, QUARTERS, view.rows[stretches[:, j]])


def _slower_group(view: View, column: int, rhythm: Rhythm, rows: Integers) -> Group:
    text = f"{view.name(column)} reports {rhythm.every}."
    return Group(Rule(column, Status.BLANK_QUARTERLY, text), rows, rhythm)
