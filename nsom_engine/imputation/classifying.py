"""Fills the categories that a method's yes/no columns cannot: those with many or rare values, and
those that another column determines, as a city does its country.

A row whose key has been seen gets that key's value. Any other gets a vote of its nearest rows:

    distance = Σ weight × (difference of two numbers)² + Σ penalty × [two categories differ]
    vote = exp(−distance / 2)

Weights and penalties come from how much more alike two rows are when they share the value.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nsom_engine.data.columns import Categories
from nsom_engine.data.encoding import Coding
from nsom_engine.data.status import Status
from nsom_engine.data.survey import Survey
from nsom_engine.registry import METHODS
from nsom_engine.results.evidence import CategoryTrial
from nsom_engine.settings import Role, Settings
from nsom_engine.support.arrays import Floats, Integers, Mask
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import Context

Reader = Callable[[int], Floats]
"""Gives a column's numbers or codes, with NaN for its gaps."""

_MOST_ROWS, _MOST_CANDIDATES, _MOST_FEATURES = 20_000, 200, 12
_FEWEST_PAIRS, _LEAST_AGREEMENT, _LEAST_Z = 10, 0.97, 3
_LEAST_LEFT_OUT = 0.01
_MOST_DONORS, _FEWEST_DONORS, _PAIRS_AFFORDED, _PAIRS_AT_ONCE = 20_000, 3000, 3e8, 2_000_000
_NEAREST, _COMMONEST, _PRIOR_VOTES = 32, 8, 0.5
_LARGEST_WEIGHT = 1e5
_KNOTS = 0.001, 0.25, 0.5, 0.75, 0.999
_HIDDEN_SHARE, _MOST_HIDDEN = 0.15, 1000


@dataclass(frozen=True)
class Votes:
    codes: Integers
    """The candidates of each row, or one list for all."""
    shares: Floats
    """Rows × candidates."""

    def chosen(self, random: np.random.Generator | None = None) -> Integers:
        """The likeliest or, with `random`, the winner of a race of exponential clocks."""
        shares = self.shares
        places = (shares / (random.exponential(size=shares.shape) if random else 1)).argmax(axis=1)
        codes: Integers = np.broadcast_to(self.codes, shares.shape)[np.arange(len(places)), places]
        return codes


@dataclass(frozen=True)
class _Feature:
    column: int
    weight: float
    quantiles: Floats | None
    """Numbers go from −½ to ½ in straight lines between these, so that no outlier or long tail
    upsets them. None for a category."""

    def of(self, cells: Floats) -> Floats:
        if self.quantiles is None:
            return cells
        return np.interp(cells, self.quantiles, np.linspace(-0.5, 0.5, len(self.quantiles)))


class Classifier:
    def __init__(
        self,
        target: Floats,
        read: Reader,
        keys: list[int],
        features: list[_Feature],
        random: np.random.Generator,
    ) -> None:
        known = random.permutation(np.flatnonzero(~np.isnan(target)))
        codes = target[known].astype(np.intp)
        self.columns = {*keys, *(feature.column for feature in features)}
        self._lookups = {key: _lookup(read(key)[known], codes) for key in keys}
        most = np.clip(_PAIRS_AFFORDED // (len(target) - len(known) + 1), _FEWEST_DONORS, None)
        # One row of each value comes first, so that a rare one can be named.
        firsts = np.sort(np.unique(codes, return_index=True)[1])[:_MOST_DONORS]
        donors = np.union1d(firsts, np.arange(min(len(known), int(most), _MOST_DONORS)))
        self._features, self._codes = features, codes[donors]
        self._donors = [feature.of(read(feature.column)[known[donors]]) for feature in features]
        counts = np.bincount(codes)
        self._common = np.argsort(-counts, kind="stable")[:_COMMONEST]
        self._prior = _PRIOR_VOTES * counts[self._common] / len(codes)

    def votes(self, read: Reader, rows: Integers, progress: Progress) -> Votes:
        """Likeliest first."""
        nearest = min(_NEAREST, len(self._codes)) if self._features else 0
        shape = len(rows), nearest + len(self._common)
        codes, shares = np.zeros(shape, np.int32), np.zeros(shape)
        for key, lookup in reversed(self._lookups.items()):
            found = lookup.reindex(read(key)[rows]).to_numpy()
            codes[~np.isnan(found), 0], shares[~np.isnan(found), 0] = found[~np.isnan(found)], 1
        rest, step = np.flatnonzero(shares[:, 0] == 0), _PAIRS_AT_ONCE // len(self._codes) + 1
        cells = [feature.of(read(feature.column)[rows]) for feature in self._features]
        for start in range(0, len(rest), step):
            progress.check()
            own = rest[start : start + step]
            codes[own], shares[own] = self._voted([c[own] for c in cells], len(own), nearest)
        return Votes(codes.astype(np.intp), shares)

    def resembling(self, read: Reader, gaps: Integers, rows: Integers) -> Reader:
        """Each of `rows` lacks what its one of `gaps` lacks: a value, or a key seen before."""

        def masked(column: int) -> Floats:
            cells = read(column).copy()
            lacks: Mask = np.isnan(cells[gaps])
            if column in self._lookups:
                lacks = ~np.isin(cells[gaps], self._lookups[column].index)
            cells[rows[lacks]] = np.nan
            return cells

        return masked

    def _voted(self, cells: list[Floats], count: int, nearest: int) -> tuple[Integers, Floats]:
        codes, votes = np.tile(self._common, (count, 1)), np.tile(self._prior, (count, 1))
        if nearest:
            distances = np.zeros((count, len(self._codes)), np.float32)
            for feature, here, there in zip(self._features, cells, self._donors, strict=True):
                known = ~np.isnan(here)
                if feature.quantiles is None:
                    apart = (here[:, None] != there).astype(np.float32)
                else:  # a donor's gap counts as a rank drawn evenly
                    ranks = [np.nan_to_num(each).astype(np.float32) for each in (here, there)]
                    apart = (ranks[0][:, None] - ranks[1]) ** 2 + np.isnan(there) / np.float32(12)
                distances += apart * (feature.weight * known[:, None]).astype(np.float32)
            near = np.argpartition(distances, nearest - 1, axis=1)[:, :nearest]
            distances = np.take_along_axis(distances, near, axis=1)
            weights = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2)
            weights[np.isnan(cells).all(axis=0)] = 0
            codes, votes = np.hstack((self._codes[near], codes)), np.hstack((weights, votes))
        same = codes[:, :, None] == codes[:, None, :]
        is_first = same.argmax(axis=2) == np.arange(codes.shape[1])
        totals = np.einsum("rij,rj->ri", same, votes) * is_first
        order = np.argsort(-totals, axis=1, kind="stable")
        shares = np.take_along_axis(totals / totals.sum(axis=1, keepdims=True), order, axis=1)
        return np.take_along_axis(codes, order, axis=1), shares


class Classifiers:
    """One for each of `columns` that needs it. Rows are the survey's `rows`."""

    def __init__(
        self,
        surveyed: Survey,
        coding: Coding,
        columns: Iterable[int],
        settings: Settings,
        context: Context,
    ) -> None:
        self._survey, self._coding, self._context = surveyed, coding, context
        self.labels: dict[int, Categories] = {}
        self.by_column: dict[int, Classifier] = {}
        self._learnt: dict[int, tuple[list[int], list[_Feature]]] = {}
        self._codes: dict[int, Floats] = {}
        for column in columns if METHODS[settings.method].uses_other_columns else ():
            context.progress.check()
            target, random = self.read(column), context.branch(column).random()
            if np.isnan(target).all():
                continue
            keys, features = self._learnt[column] = self._clues(column, random)
            named = np.append(0, coding.codes[coding.sources == column])
            left_out = target[~np.isnan(target) & ~np.isin(target, named)]
            is_many = len(left_out) > _LEAST_LEFT_OUT * np.count_nonzero(~np.isnan(target))
            if is_many or any(len(left_out) or not self._is_seen_whole(key) for key in keys):
                self.by_column[column] = Classifier(target, self.read, keys, features, random)

    def read(self, column: int) -> Floats:
        surveyed = self._survey
        if column in surveyed.codes:
            return surveyed.codes[column][surveyed.rows]
        if surveyed.roles[column] != Role.LABEL:
            return self._coding.as_codes(column, surveyed.values[surveyed.rows, column])
        if column not in self._codes:
            codes, labels = pd.factorize(surveyed.dataset.frame.iloc[:, column].astype(object))
            self.labels[column] = Categories(pd.Index(labels, dtype=object))
            is_known = (codes >= 0) & (surveyed.status[:, column] == Status.OBSERVED)
            self._codes[column] = np.where(is_known, codes, np.nan)[surveyed.rows]
        return self._codes[column]

    def trials(self) -> dict[int, CategoryTrial]:
        """On hidden cells, drawn evenly from all values, in rows that lack what the gaps' do."""
        trials = {}
        for column, classifier in self.by_column.items():
            target, random = self.read(column), self._context.branch("test", column).random()
            known, gaps = np.flatnonzero(~np.isnan(target)), np.flatnonzero(np.isnan(target))
            count = min(int(_HIDDEN_SHARE * len(known)), _MOST_HIDDEN)
            if count and gaps.size:
                rows, visible = random.choice(known, count, replace=False), target.copy()
                visible[rows] = np.nan
                tried = Classifier(visible, self.read, *self._learnt[column], random)
                read = classifier.resembling(self.read, random.choice(gaps, count), rows)
                made = tried.votes(read, rows, self._context.progress).codes[:, 0]
                trials[column] = CategoryTrial(rows, made == target[rows], target[rows] == 0)
        return trials

    def _is_seen_whole(self, column: int) -> bool:
        """Whether a method has a yes/no column for each of its values."""
        own = np.count_nonzero(self._coding.sources == column)
        return bool(own and own >= np.nanmax(self.read(column)))

    def _clues(self, column: int, random: np.random.Generator) -> tuple[list[int], list[_Feature]]:
        """The keys that determine the column, and the columns that tell of it; best first."""
        surveyed, target = self._survey, self.read(column)
        rows = random.permutation(np.flatnonzero(~np.isnan(target)))[:_MOST_ROWS]
        naming = {*surveyed.codes, *self._coding.coded}
        naming |= {j for j, role in enumerate(surveyed.roles) if role == Role.LABEL}
        others = sorted({*naming, *self._coding.sources.tolist()} - {column})
        others.sort(key=lambda other: abs(other - column))
        keys, features = [], []
        for other in others[:_MOST_CANDIDATES]:
            self._context.progress.check()
            cells = self.read(other)[rows]
            codes, cells = target[rows][~np.isnan(cells)], cells[~np.isnan(cells)]
            if len(cells) < _FEWEST_PAIRS:
                continue
            if other in naming and (agreement := _determination(cells, codes)):
                keys.append((-agreement, other))
            if found := _feature(other, cells, codes, other in naming):
                features.append(found)
        features.sort(key=lambda feature: -feature.weight / (1 if feature.quantiles is None else 6))
        return [key for _, key in sorted(keys)], features[:_MOST_FEATURES]


def _pairs(groups: Floats) -> tuple[Integers, Integers]:
    """Each row and the next of its group."""
    order = np.argsort(groups, kind="stable")
    together = groups[order[1:]] == groups[order[:-1]]
    return order[:-1][together], order[1:][together]


def _chance_of_a_match(codes: Floats) -> float:
    counts = np.unique(codes, return_counts=True)[1]
    return float(counts @ (counts - 1) / (len(codes) * (len(codes) - 1)))


def _determination(keys: Floats, codes: Floats) -> float:
    """How often rows with one key share a value, beyond chance; 0 unless nearly always."""
    (first, second), chance = _pairs(keys), _chance_of_a_match(codes)
    if len(first) * (1 - chance) < _FEWEST_PAIRS:
        return 0
    kappa = float(np.mean(codes[first] == codes[second]) - chance) / (1 - chance)
    return kappa if kappa >= _LEAST_AGREEMENT - _LEAST_Z / len(first) ** 0.5 / 10 else 0


def _feature(column: int, cells: Floats, codes: Floats, is_category: bool) -> _Feature | None:
    """None unless rows that share a value are clearly more alike in it than any two."""
    first, second = _pairs(codes)
    if (count := len(first)) < _FEWEST_PAIRS:
        return None
    if is_category:
        chance, matches = _chance_of_a_match(cells), np.count_nonzero(cells[first] == cells[second])
        if matches - count * chance <= _LEAST_Z * np.sqrt(count * chance * (1 - chance)) + 1:
            return None
        odds = (matches + 0.5) / (count - matches + 0.5) * (1 - chance) / chance
        return _Feature(column, 2 * float(np.log(max(odds, 1))), None)
    quantiles = np.unique(np.quantile(cells, _KNOTS))
    ranks = _Feature(column, 1, quantiles).of(cells)
    within, overall = np.mean((ranks[first] - ranks[second]) ** 2), 2 * ranks.var()
    if within >= overall * (1 - _LEAST_Z / count**0.5):
        return None
    # Twice the weight of a normal likelihood ratio, as each value has several donors.
    weight = 2 / max(float(within), 1 / _LARGEST_WEIGHT) - 2 / overall
    return _Feature(column, float(max(weight, 0)), quantiles)


def _lookup(keys: Floats, codes: Integers) -> pd.Series:
    """Each key's commonest value."""
    pairs = pd.DataFrame({"key": keys, "code": codes}).value_counts().reset_index()
    return pairs.drop_duplicates("key").set_index("key")["code"].astype(float)
