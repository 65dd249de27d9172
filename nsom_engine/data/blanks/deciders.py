"""Finds the columns that do not apply to some rows, as another column decides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import exp, log

import numpy as np

from nsom_engine.data.blanks.rules import (
    Rule,
    View,
    is_beyond_chance,
    log_chance_apart,
    log_choose,
)
from nsom_engine.data.status import Status
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.wording import listed, quoted

_FEWEST_ROWS, _FEWEST_IN_LEVEL, _FEWEST_REPORTED = 8, 3, 3
_MOST_LEVELS = 12
_ROWS_PER_EXCEPTION = 100
_KEY_COLUMNS, _REACH, _REACH_OF_ALTERNATIVES = 10, 40, 12
_NEXT_ROWS = 20
_LEAST_COVER = 0.8
# A gap's odds may be this many times higher in one group than in the next, and it is still a gap.
_ODDS_RATIO, _MERELY_LIKELY = 30, 0.01


def alternatives(view: View) -> Iterator[Rule]:
    """Neighbouring columns of which a row has only one, as debit and credit."""
    sample, width = view.sample, len(view.roles)
    present, counts = sample.present, sample.counts
    is_open = (counts >= _FEWEST_REPORTED) & (counts < len(present))
    partners: dict[int, list[int]] = {}
    for step in range(1, min(_REACH_OF_ALTERNATIVES + 1, width)):
        both = np.count_nonzero(present[:, :-step] & present[:, step:], axis=0)
        is_apart = both <= 2 * np.minimum(counts[:-step], counts[step:]) // _ROWS_PER_EXCEPTION
        for j in np.flatnonzero(is_apart & is_open[:-step] & is_open[step:]).tolist():
            partners.setdefault(j, []).append(j + step)
            partners.setdefault(j + step, []).append(j)
    tries = is_open.sum() * min(is_open.sum() - 1, _REACH_OF_ALTERNATIVES)
    for first in sorted(partners, key=lambda j: (-counts[j], j)):
        members, covered, chance = [first], present[:, first].copy(), 0.0
        for j in sorted(partners[first], key=lambda j: (-counts[j], j)):
            if is_open[first] and is_open[j] and set(members) <= set(partners[j]):
                chance += log_chance_apart(present[:, j], covered, view.has_time)
                chance += log(len(partners[first])) * (len(members) > 1)
                members.append(j)
                covered |= present[:, j]
        if covered.mean() >= _LEAST_COVER and is_beyond_chance(chance, tries):
            is_open[members] = False
            yield from (_instead(view, j, sorted({*members} - {j})) for j in members)


def _instead(view: View, column: int, others: list[int]) -> Rule:
    names = listed(map(view.name, others))
    where = f"{names} has a value" if len(others) == 1 else f"one of {names} has a value"
    text = f"{view.name(column)} does not apply where {where}."
    return Rule(
        column, Status.BLANK_NOT_APPLICABLE, text, lambda v: v.present[:, others].sum(axis=1) > 0
    )


@dataclass(frozen=True)
class _Condition:
    """On a deciding column, under which another is always blank."""

    words: str
    holds: Callable[[Floats], Mask]
    rival: float
    """The share of blanks in the rows that come nearest to meeting it."""
    log_tries: float
    is_threshold: bool = False


def decided(view: View) -> Iterator[Rule]:
    """Columns that are always blank for some values of another, as after a skipped question."""
    sample = view.sample
    enough = (len(sample.rows) - sample.counts >= _FEWEST_ROWS) & (view.counts >= _FEWEST_REPORTED)
    targets = np.flatnonzero(view.fillable & enough)
    if not targets.size:
        return
    deciders, blank = _deciders(sample), ~sample.present
    tries = len(targets) * min(len(deciders), _KEY_COLUMNS + 2 * _REACH)
    best: dict[int, tuple[int, Rule]] = {}
    for decider in deciders:
        near = targets[(np.abs(targets - decider) <= _REACH) | (decider < _KEY_COLUMNS)]
        for column, condition in _conditions(sample, decider, near[near != decider], blank):
            rule = _rule(view, column, decider, condition)
            size = int(np.sum(rule.holds(sample)))
            if size > best.get(column, (0,))[0] and _decides(
                view, column, decider, condition, tries
            ):
                best[column] = size, rule
    yield from (rule for _, rule in best.values())


def _deciders(sample: View) -> list[int]:
    """Categories, whole numbers, and amounts that are often zero."""
    values = sample.values[sample.rows]
    is_whole = ~(np.abs(values - np.rint(values)) > 0).any(axis=0) & ~np.isnan(values).all(axis=0)
    has_zeros = np.count_nonzero(values == 0, axis=0) >= _FEWEST_ROWS
    return sorted({*np.flatnonzero(is_whole | has_zeros).tolist(), *sample.codes})


def _conditions(
    sample: View, decider: int, targets: Integers, blank: Mask
) -> Iterator[tuple[int, _Condition]]:
    numbers = sample.numbers(decider)
    rows = np.argsort(numbers, kind="stable")[: np.count_nonzero(~np.isnan(numbers))]
    levels, starts, sizes = np.unique(numbers[rows], return_index=True, return_counts=True)
    if len(levels) < 2 or not targets.size:
        return
    if len(levels) <= _MOST_LEVELS:
        blanks = np.add.reduceat(blank[:, targets][rows], starts, dtype=np.intp)
        is_full = blanks >= (sizes - sizes // _ROWS_PER_EXCEPTION)[:, None]
        is_full &= (sizes >= _FEWEST_IN_LEVEL)[:, None]
        for at in np.flatnonzero((sizes @ is_full >= _FEWEST_ROWS) & ~is_full.all(axis=0)):
            own = is_full[:, at], blanks[:, at]
            yield int(targets[at]), _among(sample, decider, levels, sizes, *own)
    elif decider not in sample.codes:
        for sign in (1, -1):
            inward = rows[::sign]
            for j in targets[blank[inward[:_FEWEST_ROWS]][:, targets].all(axis=0)].tolist():
                if condition := _beyond(numbers[inward], blank[inward, j], sign):
                    yield j, condition


def _among(
    view: View, decider: int, levels: Floats, sizes: Integers, is_full: Mask, blanks: Integers
) -> _Condition:
    chosen = levels[is_full]
    if decider in view.categories:
        words = [quoted(str(each)) for each in view.categories[decider].values[chosen.astype(int)]]
    else:
        words = [f"{each:.12g}" for each in chosen]
    # A small level's share is drawn towards that of all the rest.
    rest = (blanks[~is_full].sum() + 0.5) / (sizes[~is_full].sum() + 1)
    rival = ((blanks + _NEXT_ROWS * rest) / (sizes + _NEXT_ROWS))[~is_full].max()
    tries = log_choose(len(levels), len(chosen)) + log(len(levels))
    return _Condition(" or ".join(words), lambda x: np.isin(x, chosen), rival, tries)


def _beyond(numbers: Floats, blank: Mask, sign: int) -> _Condition | None:
    """`numbers` run inward from one end. Only a whole number or zero is a limit that people set."""
    if blank.all():
        return None
    size = int(np.argmax(numbers == numbers[blank.argmin()]))
    if size < _FEWEST_ROWS:
        return None
    if (numbers % 1 != 0).any():
        size = int(np.count_nonzero(numbers[:size] == 0)) if numbers[0] == 0 else 0
    if not size:
        return None
    limit, following = numbers[size - 1], blank[size : size + _NEXT_ROWS]
    words = f"{limit:.12g}" + (" or less" if sign > 0 else " or more") * bool(numbers[0] != limit)
    rival = (following.sum() + 0.5) / (len(following) + 1)
    return _Condition(words, lambda x: sign * x <= sign * limit, rival, log(len(numbers)), True)


def _decides(view: View, column: int, decider: int, condition: _Condition, tries: int) -> bool:
    """Both that the blanks are not random, and that they are more than merely likely there."""
    life = view.life(column)
    numbers = view.numbers(decider)[life]
    is_known = ~np.isnan(numbers)
    meets, present = condition.holds(numbers[is_known]), view.present[life, column][is_known]
    size, exceptions = int(meets.sum()), int((meets & present).sum())
    if size < _FEWEST_ROWS or exceptions > size // _ROWS_PER_EXCEPTION or condition.rival > 0.5:
        return False
    odds = _ODDS_RATIO * condition.rival / (1 - condition.rival)
    likely = log_choose(size, exceptions) + (size - exceptions) * log(odds) - size * log(1 + odds)
    chance = log_chance_apart(meets, present, view.has_time or condition.is_threshold)
    return exp(likely) < _MERELY_LIKELY and is_beyond_chance(chance + condition.log_tries, tries)


def _rule(view: View, column: int, decider: int, condition: _Condition) -> Rule:
    text = f"{view.name(column)} does not apply where {view.name(decider)} is {condition.words}."
    return Rule(
        column, Status.BLANK_NOT_APPLICABLE, text, lambda v: condition.holds(v.numbers(decider))
    )
