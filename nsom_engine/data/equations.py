"""Finds the linear equations that a row's numbers obey, up to the rounding that they show.

Adjacent columns and a forward selection propose candidates. Each is then tested on the rows that
are complete in its own columns, so the sheet need have no complete row.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nsom_engine.data.forward_selection import (
    ROWS_FOR_A_VIOLATION,
    SPARE_ROWS,
    VIOLATING_SHARE,
    gains_of,
    least_squares,
    own_spreads,
    trimmed_fit,
    without_extremes,
)
from nsom_engine.support.arrays import Floats, Integers, Mask

_ROWS_TO_PROPOSE = 240
_LONGEST_RUN = 60
_MOST_TERMS, _MOST_TERMS_IF_WIDE, _WIDE = 13, 5, 40
_MOST_EQUATIONS = 40
_MOST_TRIALS = 200
_LEAST_EVIDENCE = 14
"""The log of the odds against chance, beyond what the choice of columns uses up."""
_OWN = 8
_MOST_DIGITS = 10
_NOISE = 1e-12
_WHOLES = (1, 100)


@dataclass(frozen=True, eq=False)
class Equation:
    """`values[:, columns] @ weights` is `constant`. The first weight, the subject's, is 1."""

    columns: Integers
    weights: Floats
    constant: float
    reach: float = 0
    """How far rounding takes a row from it."""
    violations: float = 0
    """The share of rows that are further."""

    @property
    def is_sum(self) -> bool:
        return bool((np.abs(self.weights) == 1).all()) and self.constant in (0, *_WHOLES)


def rounding_steps(values: Floats) -> Floats:
    """The unit of each column's last digit, be it rounded to decimals or to significant digits."""
    sizes = np.abs(np.nan_to_num(values))
    powers = np.floor(np.log10(np.where(sizes > 1e-200, sizes, 1)))
    digits = np.full(sizes.shape, _MOST_DIGITS)
    for count in range(_MOST_DIGITS - 1, 0, -1):
        scaled = sizes / 10 ** (powers - count + 1)
        digits[np.abs(scaled - np.rint(scaled)) <= _NOISE * scaled] = count
    is_single = np.isclose(sizes, sizes.clip(max=1e38).astype(np.float32), 1e-13, 0).all(axis=0)
    most = np.where(is_single & (digits.max(axis=0) == _MOST_DIGITS), 7, digits.max(axis=0))
    coarsest = 10 ** (np.where(sizes > 0, powers, -200).max(axis=0) - most + 1)
    finest = np.where(sizes > 0, powers - digits + 1, 200).min(axis=0)
    return np.where(sizes.any(axis=0), np.maximum(coarsest, 10**finest), 0)


def find_equations(values: Floats) -> list[Equation]:
    """Independent of each other. Every column of `values` varies."""
    search = _Search(values)
    for candidate in _adjacent(search.few, search.steps):
        search.try_sum(candidate)
    for target in values.shape[1] - 1, 0:
        search.try_all_others(target)
    for target in reversed(range(values.shape[1])):
        if not any(target == each.columns[0] for each in search.found) and search.may_go_on:
            search.try_target(target)
    return _independent(search.found, search.scales)


class _Search:
    def __init__(self, values: Floats) -> None:
        self.values, self.steps = values, rounding_steps(values[:: len(values) // 1000 + 1])
        self.tame = without_extremes(values)
        self.scales = np.nanstd(self.tame, axis=0)
        self.few = self.tame[:: len(values) // _ROWS_TO_PROPOSE + 1]
        self.known = ~np.isnan(self.few)
        self.standard = np.nan_to_num((self.few - np.nanmean(self.tame, axis=0)) / self.scales)
        self.found: list[Equation] = []
        self._tried: set[frozenset[int]] = set()

    @property
    def may_go_on(self) -> bool:
        return len(self.found) < _MOST_EQUATIONS and len(self._tried) < _MOST_TRIALS

    def try_sum(self, candidate: Equation) -> None:
        if not self.may_go_on:
            return
        self._tried.add(frozenset((-1, *candidate.columns.tolist())))
        cells = self.values[:, candidate.columns]
        found = self._tested(candidate, cells)
        if not found and not candidate.constant:  # a total may be all that shows the blanks as 0
            found = self._tested(candidate, np.nan_to_num(cells[~np.isnan(cells[:, 0])]))
        self.found += [found] if found else []

    def try_all_others(self, target: int) -> None:
        """A total at the sheet's edge may have more parts than a selection would take."""
        columns = np.append(target, np.delete(np.arange(len(self.steps)), target))
        cells = self.standard[self.known.all(axis=1)][:, columns]
        is_long = _MOST_TERMS < len(columns) <= min(_LONGEST_RUN + 1, len(cells) - SPARE_ROWS)
        if is_long and self._is_close(columns, *trimmed_fit(cells)[2:]):
            self._try_columns(columns)

    def try_target(self, target: int) -> None:
        """Forward selection, in which each candidate is judged on the rows that it has."""
        chosen, rows = [target], np.flatnonzero(self.known[:, target])
        is_inner = len(self.steps) > _WIDE and 2 < target < len(self.steps) - 3
        most = _MOST_TERMS_IF_WIDE if is_inner else _MOST_TERMS
        while len(chosen) <= most and len(rows) >= len(chosen) + SPARE_ROWS:
            cells = self.standard[rows]
            kept, basis, slopes, errors = trimmed_fit(cells[:, chosen])
            is_close = len(chosen) > 1 and self._is_close(np.array(chosen), slopes, errors)
            if is_close and self._try_columns(np.array(chosen)):
                return
            gains = gains_of(basis, errors, cells[kept], self.known[rows[kept]])
            gains[chosen] = 0
            best = int(gains.argmax())
            # Of k terms that are still to come, the largest explains about a kth at least.
            by_chance = min(1.5 * np.log(len(gains)) / len(rows), 0.5)
            if gains[best] < max(1 / (most + 1 - len(chosen)), by_chance):
                return
            chosen.append(best)
            rows = rows[self.known[rows, best]]

    def _is_close(self, columns: Integers, slopes: Floats, errors: Floats) -> bool:
        steps = self.steps[columns] / self.scales[columns] * np.append(1, slopes[1:])
        return bool(errors.std() <= min(np.linalg.norm(steps) / 2, 0.1))

    def _try_columns(self, columns: Integers) -> bool:
        """Without those that the selection took on its way, and no longer needs."""
        cells = _complete(self.tame[:, columns]) / self.scales[columns]
        cells -= cells.mean(axis=0)
        kept, _, _, errors = trimmed_fit(cells)
        needed, most = np.ones(len(columns), bool), 1.3 * errors.std() + 1e-9
        for at in reversed(range(1, len(columns))):
            needed[at] = False
            needed[at] = least_squares(cells[kept][:, needed])[2].std() > most
        key = frozenset(columns[needed].tolist())
        if any(key == set(each.columns.tolist()) for each in self.found):
            return True
        if len(key) < 2 or key in self._tried:
            return False
        self._tried.add(key)
        for candidate in self._simplest_first(columns[needed]):
            if found := self._tested(candidate, self.values[:, candidate.columns]):
                self.found.append(found)
                return True
        return False

    def _simplest_first(self, columns: Integers) -> Iterator[Equation]:
        """The fitted equation with ever more digits. A total is the subject, or else the last."""
        cells, scales = _complete(self.tame[:, columns]), self.scales[columns]
        kept, _, slopes, _ = trimmed_fit((cells - cells.mean(axis=0)) / scales)
        weights = np.append(1, -slopes[1:]) / scales
        if not weights.all():
            return
        order = np.argsort(columns)
        is_lone = [np.count_nonzero(weights * weights[at] > 0) == 1 for at in order]
        subject = order[is_lone][-1] if any(is_lone) else order[-1]
        order = np.append(subject, order[order != subject])
        cells, weights = cells[kept][:, order], weights[order] / weights[subject]
        plain = np.append(1, -np.linalg.lstsq(cells[:, 1:], cells[:, 0])[0])
        for digits in range(1, _MOST_DIGITS + 3):
            yield Equation(columns[order], np.array([_to_digits(w, digits) for w in plain]), 0)
        for digits in range(1, _MOST_DIGITS + 3):
            short = np.array([_to_digits(weight, digits) for weight in weights])
            middle = float((cells @ short).mean())
            for constant in dict.fromkeys((0, *(_to_digits(middle, digits + d) for d in (0, 3)))):
                yield Equation(columns[order], short, constant)

    def _tested(self, equation: Equation, cells: Floats) -> Equation | None:
        """With its reach, if the rows obey it and chance would not have made them."""
        weights, size = equation.weights, len(equation.weights)
        places = np.flatnonzero(~np.isnan(cells).any(axis=1))
        if len(cells := cells[places]) < SPARE_ROWS or not weights.all():
            return None
        terms, steps = cells * weights, self.steps[equation.columns] * np.abs(weights)
        if not equation.is_sum:  # a column of a few values, such as yes and no, was not rounded
            steps = steps * (self.scales > self.steps)[equation.columns]
        errors = terms.sum(axis=1) - equation.constant
        noise = _NOISE * float(np.median(np.abs(terms).sum(axis=1))) + _NOISE * float(
            terms.std(axis=0).min()
        )
        is_exact = np.mean(np.abs(errors) <= noise) >= 0.95
        holds = np.abs(errors) <= (noise if is_exact else steps.sum() / 2 + noise)
        if holds.mean() < 0.9:
            return None
        terms, errors, broken = terms[holds], errors[holds], np.count_nonzero(~holds)
        reach = noise if is_exact else min(steps.sum() / 2, 1.5 * np.abs(errors).max()) + noise
        if not (is_exact or _is_rounding(errors, terms, steps, equation.is_sum)):
            return None
        # Two columns at least must vary, so the second best speaks for all.
        chance = np.sort([_chance_of_match(term, reach) for term in terms.T])[1]
        telling = len(terms) * (1 - chance)
        if broken > max(VIOLATING_SHARE * telling, telling >= ROWS_FOR_A_VIOLATION):
            return None
        rows = len(terms)
        if not equation.is_sum:
            rows = len(np.unique(terms, axis=0)) - size
            if rows < SPARE_ROWS or not (is_exact or _stands_out(errors, terms, places[holds])):
                return None
        choices = min(size, 3 if equation.is_sum else size) * np.log(len(self.steps))
        if -rows * np.log(chance) < _LEAST_EVIDENCE + choices + broken * np.log(len(cells)):
            return None
        return Equation(equation.columns, weights, equation.constant, reach, broken / len(cells))


def _is_rounding(errors: Floats, terms: Floats, steps: Floats, is_sum: bool) -> bool:
    """Errors of rounding are of a known size, small beside the terms, and follow no trend."""
    size, spreads = np.sqrt(np.mean(errors**2)), np.sort(terms.std(axis=0))
    if size > 1.4 * np.linalg.norm(steps) / np.sqrt(12) or size > 0.06 * spreads[-2]:
        return False
    changes = np.diff(errors)[np.diff(terms, axis=0).any(axis=1)]
    return is_sum or bool(size <= 0.06 * spreads[0] and np.mean(changes**2) > 0.8 * size**2)


def _stands_out(errors: Floats, terms: Floats, places: Integers) -> bool:
    """Smooth series are nearly collinear, so some weights will always fit them closely.

    Each part must have moves of its own, which the subject follows to within far less.
    """
    spare = len(terms) - terms.shape[1]
    return bool(own_spreads(terms[:, 1:], places).min() > _OWN * np.sqrt(errors @ errors / spare))


def _chance_of_match(term: Floats, reach: float) -> float:
    """That another row's value would have done as well. Few rows cannot show a small chance."""
    ordered = np.sort(term)
    near = ordered.searchsorted(term + reach, "right") - ordered.searchsorted(term - reach)
    seen = (near.sum() - len(term) + 1) / (len(term) * (len(term) - 1) + 1)
    return float(seen)


def _adjacent(values: Floats, steps: Floats) -> Iterator[Equation]:
    """Runs of columns that add up to a whole, or to the column before or after them."""
    sums, blanks, slack = np.nan_to_num(values), np.isnan(values), steps / 2
    width, zeroed, is_blank = values.shape[1], sums, blanks
    for length in range(2, min(width, _LONGEST_RUN) + 1):
        sums, blanks = (
            sums[:, :-1] + zeroed[:, length - 1 :],
            blanks[:, :-1] | is_blank[:, length - 1 :],
        )
        slack, ones = slack[:-1] + steps[length - 1 :] / 2, np.ones(length)
        for whole in _WHOLES:
            # A run of yes/no columns is within its rounding of anything.
            is_met = np.abs(sums - whole) <= slack.clip(max=0.05 * whole)
            for start in np.flatnonzero(_mostly(is_met, ~blanks)):
                yield Equation(start + np.arange(length), ones, whole)
        for runs, first in (slice(0, -1), length), (slice(1, None), 0):
            totals = slice(first, first + width - length)
            misses = np.abs(sums[:, runs] - zeroed[:, totals])
            is_met = misses <= np.minimum(slack[runs] + steps[totals] / 2, abs(sums[:, runs]) / 10)
            is_full = ~(blanks[:, runs] | is_blank[:, totals])
            for at in np.flatnonzero(
                _mostly(is_met, is_full) | _mostly(is_met, ~is_blank[:, totals])
            ):
                columns = np.append(at + first, at + runs.start + np.arange(length))
                yield Equation(columns, np.append(1, -ones), 0)


def _mostly(is_met: Mask, counts: Mask) -> Mask:
    mostly: Mask = (is_met & counts).sum(axis=0) > 0.8 * counts.sum(axis=0) + 0.5
    return mostly


def _independent(found: list[Equation], scales: Floats) -> list[Equation]:
    """The surest and shortest first. One inside another differs from it by a rare term."""
    kept: list[Equation] = []
    rows = np.empty((0, len(scales)))
    for each in sorted(found, key=lambda e: (e.violations, not e.is_sum, len(e.columns))):
        row, own = np.zeros(len(scales)), set(each.columns.tolist())
        row[each.columns] = each.weights * scales[each.columns]
        more = np.vstack((rows, row / np.linalg.norm(row)))
        others = [set(other.columns.tolist()) for other in kept]
        is_nested = any(own <= other or other <= own for other in others)
        if not is_nested and np.linalg.matrix_rank(more, tol=0.01) == len(more):
            kept, rows = [*kept, each], more
    return kept


def _complete(cells: Floats) -> Floats:
    complete: Floats = cells[~np.isnan(cells).any(axis=1)]
    return complete


def _to_digits(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")
