"""Tells a NAV's splits and distributions from its gains and losses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from nsom_engine.data.row_index import HALF_YEARLY, MONTHLY, QUARTERLY, YEARLY, Frequency
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.scaling import column_quantiles

LEAP = 0.3
"""In the logarithm. A smaller split, such as 5 for 4, looks too much like a loss."""
FEWEST_STEPS = 5
MOST_PEERS = 32
MOST_LEAPS = 20

# Rough chances for one report, of which only the proportions matter.
_CHANCES: dict[float, float] = {
    **dict.fromkeys((6, 7, 8, 12, 15, 25, 30, 40, 1000), 1e-4),
    **dict.fromkeys((3, 4, 5, 10, 20, 50, 100), 5e-4),
    1.5: 1e-4,
    2: 1e-3,
}
_REVERSE = 0.2
_SHARED_BY_ALL = 1e-4
_CRASH_CHANCE, _CRASH_SIZE = 1e-3, 0.5
_LEAST_ODDS = 3
_FURTHEST_MISS = 4
_LEAST_NOISE = 0.002
_NEARBY = 6
_BETA_ERROR = 0.3
_MOST_STANDING = 0.4
_LEAST_WHOLE_PRICE = 100
_SAME_ASSET = 1.5
_MOST_STEPS = 1000
_FEW_PEERS = 8

_DROP = 3
_SMALLEST_PAID, _LARGEST_PAID = 0.001, 0.2
_FEWEST_PAID, _MOST_DROPS = 3, 400
_LEAST_KEPT_DATES = 0.6
_BY_CHANCE = 1e-4
_DAYS_OFF = 4


@dataclass(frozen=True, eq=False)
class Peers:
    """Some of a sheet's NAVs, oldest row first."""

    columns: Integers
    logs: Floats

    @classmethod
    def of(cls, values: Floats, columns: Integers) -> "Peers":
        columns = columns[:: len(columns) // MOST_PEERS + 1]
        chosen = values[:, columns]
        return cls(columns, np.log(np.where(chosen > 0, chosen, np.nan)))

    def market(self, but: int) -> Floats:
        """The running sum of their median step. Among many, one's own step hardly counts."""
        if len(self.columns) > _FEW_PEERS:
            return self._market
        return _running_median(self.logs[:, self.columns != but])

    def share_of_leap(self, nav: "Nav", step: int) -> float:
        """Of those that are not the same asset, as a day's high and its close are."""
        near = slice(max(step - _MOST_STEPS, 0), step + 2)
        logs = self._carried[nav.rows[near]]
        apart = pd.DataFrame(logs[:-1] - nav.logs[near][:-1, None])
        is_other = (apart.std() > _SAME_ASSET * apart.diff().std()).to_numpy()
        moves = (logs[-1] - logs[-2])[is_other] / nav.steps[step]
        return float(np.mean(moves > 1 / 3)) if moves.size else 0

    @cached_property
    def _market(self) -> Floats:
        return _running_median(self.logs)

    @cached_property
    def _carried(self) -> Floats:
        return pd.DataFrame(self.logs).ffill().to_numpy()


def _running_median(logs: Floats) -> Floats:
    if not logs.size:
        return np.zeros(len(logs))
    steps = np.diff(logs, axis=0)
    steps[np.abs(steps) > LEAP] = np.nan
    return np.append(0, np.nan_to_num(column_quantiles(steps.T, 0.5)).cumsum())


class Nav:
    """One NAV's trusted reports. Step `i` leads from `rows[i]` to `rows[i + 1]`."""

    def __init__(self, column: int, rows: Integers, logs: Floats, peers: Peers) -> None:
        self.rows, self.logs, self._peers = rows, logs, peers
        self.steps, spans = np.diff(logs), np.diff(rows)
        self._roots = np.sqrt(spans)
        moves = np.diff(peers.market(column)[rows])
        sample = slice(None, None, len(spans) // _MOST_STEPS + 1)
        self._expected = _slope(moves[sample], self.steps[sample]) * moves
        own = self.steps - self._expected
        self._own = own - _median((own / spans)[sample]) * spans
        self._sizes = np.abs(self._own) / self._roots
        self._noise = 1.48 * _median(self._sizes[sample])
        # A series that mostly stands still, as a policy rate does, halves and doubles by nature.
        self._floats = bool(np.mean(self.steps[sample] == 0) <= _MOST_STANDING)
        # Small whole numbers that start again, as the days of a month do, are no price.
        if logs.min() < np.log(_LEAST_WHOLE_PRICE):
            values = np.exp(logs[sample])
            self._floats &= bool(np.abs(values - values.round()).max() > 1e-6)

    def splits(self) -> dict[int, float]:
        """By step, the new units for each old one."""
        leaps = np.flatnonzero(np.abs(self.steps) > LEAP)
        leaps = leaps[np.argsort(-self._sizes[leaps])[:MOST_LEAPS]]
        return {step: ratio for step in sorted(leaps.tolist()) if (ratio := self.ratio_at(step))}

    def ratio_at(self, step: int) -> float | None:
        """Weighs a simple ratio plus an ordinary step against a wild step or a crash."""
        size = abs(self._own[step])
        if not self._floats or abs(self.steps[step]) <= LEAP or size <= LEAP:
            return None
        if self._is_undone(step):
            return None
        # A crash comes among wild steps; a split does not.
        nearby = np.append(self._sizes[:step][-_NEARBY:], self._sizes[step + 1 :][:_NEARBY])
        calm = max(self._noise, np.sqrt(np.mean(np.sort(nearby)[:-1] ** 2)), _LEAST_NOISE)
        noise = np.hypot(calm * self._roots[step], _BETA_ERROR * self._expected[step])
        ratios, chances = np.array(list(_CHANCES.items())).T
        if is_reverse := self.steps[step] > 0:
            chances = _REVERSE * chances * (ratios % 1 == 0)
        misses = np.abs(size - np.log(ratios))
        as_split = chances * _student(misses, noise) * (misses < _FURTHEST_MISS * noise)
        as_move = _student(size, noise) + _CRASH_CHANCE * np.exp(-size / _CRASH_SIZE) / _CRASH_SIZE
        odds = as_split.max() / as_move
        if odds > _LEAST_ODDS:
            odds *= _SHARED_BY_ALL ** self._peers.share_of_leap(self, step)
        ratio = float(ratios[as_split.argmax()])
        return None if odds <= _LEAST_ODDS else 1 / ratio if is_reverse else ratio

    def _is_undone(self, step: int) -> bool:
        """A split lasts. A leap that soon turns back, or that ends a short dip, is none."""
        leap = self.steps[step]
        later = self.logs[step + 2 :][:_NEARBY] - self.logs[step]
        earlier = self.logs[step + 1] - self.logs[:step][-_NEARBY:]
        return bool((np.append(later, earlier) / leap < 1 / 3).any())

    def distributions(self, days: Floats) -> tuple[Frequency, dict[int, float]] | None:
        """How often it pays and, by the first row after each payment, the drop in the logarithm."""
        stands_out = self._sizes > _DROP * self._noise
        stands_out &= np.abs(self._own) > _SMALLEST_PAID
        drops = stands_out & (self._own < 0) & (self.steps < 0) & (self._own > -_LARGEST_PAID)
        if not (self._floats and _FEWEST_PAID <= drops.sum() <= _MOST_DROPS):
            return None
        row_days = (days[-1] - days[0]) / (len(days) - 1)
        for rhythm in (MONTHLY, QUARTERLY, HALF_YEARLY, YEARLY):
            if rhythm.days < 2.5 * row_days:
                continue
            if paid := self._paid(drops, days, rhythm.days, max(_DAYS_OFF, row_days / 2)):
                # A season falls back from a rise as sudden; a distribution does not.
                usual = np.median(list(paid.values()))
                rises = np.count_nonzero(stands_out & (self._own > usual / 2))
                return (rhythm, paid) if 3 * rises <= len(paid) else None
        return None

    def _paid(self, drops: Mask, days: Floats, period: float, slack: float) -> dict[int, float]:
        times = days[self.rows]
        dated = times[1:][drops & (self._roots == 1)]
        apart = (dated - dated[:, None] + period / 2) % period - period / 2
        in_step = np.abs(apart) <= slack
        if not dated.size or in_step.sum(axis=1).max() < _FEWEST_PAID:
            return {}
        best = in_step.sum(axis=1).argmax()
        anchor = dated[best] + np.median(apart[best, in_step[best]])
        due = np.arange(times[0] + (anchor - times[0]) % period, times[-1] + slack, period)
        firsts = (np.searchsorted(times, due - slack) - 1).clip(0)
        stops = np.searchsorted(times, due + slack, "right").clip(max=len(drops))
        stops = np.where(times[stops - 1] > due, stops - 1, stops).clip(firsts + 1)
        steps = np.array(
            [a + self._own[a:b].argmin() for a, b in zip(firsts, stops, strict=True)], np.intp
        )
        kept = np.unique(steps[drops[steps]])
        others = (drops.sum() - len(kept) + 1) / len(drops) * np.mean(stops - firsts)
        by_chance = bdtrc(len(kept) - 1, len(due), min(others, 1))
        if len(kept) < max(_FEWEST_PAID, _LEAST_KEPT_DATES * len(due)) or by_chance > _BY_CHANCE:
            return {}
        # The payments have pulled the median step down, so the other steps set the drift.
        spans, is_other = np.diff(self.rows), np.isin(np.arange(len(drops)), steps, invert=True)
        is_other &= np.abs(self._own) < _LARGEST_PAID
        drift = self._own[is_other].sum() / max(spans[is_other].sum(), 1)
        amounts = drift * spans - self._own
        usual, paid = np.median(amounts[kept]), {}
        for step, day in zip(steps.tolist(), due, strict=True):
            if usual / 3 < amounts[step] < _LARGEST_PAID:
                # Within a gap, it was paid on the row nearest to its usual date.
                rows = np.arange(self.rows[step], self.rows[step + 1]) + 1
                row = int(rows[np.abs(days[rows] - day).argmin()])
                paid[row] = float(amounts[step] / np.count_nonzero(steps == step))
        return paid


def _median(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _slope(moves: Floats, steps: Floats) -> float:
    """By least squares, without the steps that stand far out."""
    ordinary = np.abs(steps) <= min(8 * _median(np.abs(steps)), LEAP)
    if ordinary.sum() < FEWEST_STEPS:
        return 0
    moves = moves[ordinary] - moves[ordinary].mean()
    return float(moves @ steps[ordinary] / (moves @ moves)) if moves @ moves > 1e-18 else 0


def _student(miss: Floats, scale: float) -> Floats:
    """The density of Student's t with three degrees of freedom, whose tails are a market's."""
    return 0.368 / scale / (1 + (miss / scale) ** 2 / 3) ** 2
