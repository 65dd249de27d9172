"""Why one cell holds what it does. Numbers are in the sheet's units.

A blend has no single set of coefficients, so a ridge regression of the column on the others that
reported on that row stands in for it. NAVs and prices are compared by their changes.
"""

from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.data.columns import plain_value
from nsom_engine.data.status import Status
from nsom_engine.models.correlation import correlations_with
from nsom_engine.registry import METHODS
from nsom_engine.results.completion import Completion
from nsom_engine.results.evidence import Evidence
from nsom_engine.results.reconstructing import reconstruct_column
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Integers
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.support.scaling import Scaling

_SHOWN, _CANDIDATES = 5, 30
_RIDGE, _LARGEST_DEVIATION = 0.5, 4
_FEWEST_SHARED_ROWS = 4
_MOST_CELLS, _FEWEST_ROWS = 2_000_000, 500


@dataclass(frozen=True)
class Peer:
    column: int
    value: float | str | None
    """What it reported on the cell's row."""
    change: float | None
    """For a NAV or price, the change since the row before: 0.01 is 1%."""
    correlation: float
    """With the cell's column. A category counts as 1 where it is the same as on this row."""
    share: float
    """Of the stand-in regression's weight, over the 30 best candidates."""


@dataclass(frozen=True)
class SimilarRow:
    row: int
    value: float | str | None
    """What the cell's own column reported there."""
    change: float | None
    distance: float
    """Root mean square over the columns reported on both rows, in standard deviations."""


class Surroundings:
    def __init__(
        self, completion: Completion, row: int, column: int, fill: float, progress: Progress
    ) -> None:
        self._given, self._row, self._column = completion.given, row, column
        surveyed = completion.survey
        places = _places_near(completion, int(surveyed.places_in_rows[row]))
        self._rows = rows = surveyed.rows[places]
        self._own = own = int(np.flatnonzero(rows == row)[0])
        self._are_levels = levels = surveyed.index.has_time & np.array(
            [quantity == Quantity.LEVEL for quantity in surveyed.filled_as]
        )
        self._moves = moves = surveyed.values[rows]
        if levels.any():
            before = surveyed.values[np.ix_(surveyed.rows[places - 1], levels)]
            before[places == 0] = np.nan
            with np.errstate(all="ignore"):
                moves[:, levels] = moves[:, levels] / before - 1
            moves[np.isinf(moves)] = np.nan
        for j in surveyed.quarterly:
            if completion.settings.covers.get(j) != 1:
                moves[surveyed.stretches[rows, j], j] = np.nan
        coded = (j for j, quantity in enumerate(surveyed.filled_as) if quantity == Quantity.CODE)
        for j, codes in ({j: surveyed.values[:, j] for j in coded} | surveyed.codes).items():
            here = fill if j == column else codes[row]
            moves[:, j] = np.where(np.isnan(codes[rows] + here), np.nan, codes[rows] == here)
        progress.check()
        standard = Scaling.of(moves).standardise(moves)
        self._known = ~np.isnan(standard)
        self._standard = np.nan_to_num(standard).clip(-_LARGEST_DEVIATION, _LARGEST_DEVIATION)
        self._others = np.flatnonzero(self._known[own] & self._standard.any(axis=0))
        self._targets = np.flatnonzero(self._known[:, column])
        progress.check()

    def peers(self) -> tuple[Peer, ...]:
        cells = np.ix_(self._targets, self._others)
        others, known = self._standard[cells].astype(float), self._known[cells]
        target = self._standard[self._targets, self._column].astype(float)
        shared = known.sum(axis=0)
        correlations = np.nan_to_num(correlations_with(target, np.where(known, others, np.nan)))
        # A strong correlation over a handful of rows is weak evidence.
        strength = np.abs(correlations) * np.sqrt(shared) * (shared >= _FEWEST_SHARED_ROWS)
        best = np.argsort(-strength, kind="stable")[:_CANDIDATES]
        best = best[strength[best] > 0]
        chosen = others[:, best]
        gram = chosen.T @ chosen + _RIDGE * len(target) * np.eye(len(best))
        weights = np.abs(np.linalg.solve(gram, chosen.T @ target))
        weights /= weights.sum() or 1
        return tuple(
            Peer(
                int(self._others[best[at]]),
                *self._reported(self._own, self._others[best[at]]),
                float(correlations[best[at]]),
                float(weights[at]),
            )
            for at in np.argsort(-weights, kind="stable")[:_SHOWN]
        )

    def similar_rows(self) -> tuple[SimilarRow, ...]:
        cells = np.ix_(self._targets, self._others)
        known, here = self._known[cells], self._standard[self._own, self._others]
        shared = known.sum(axis=1)
        squares = ((self._standard[cells] - here) ** 2 * known).sum(axis=1)
        # Two rows with few columns in common can look alike by chance.
        comparable = np.flatnonzero((shared > 0) & (2 * shared >= shared.max(initial=0)))
        distances = np.sqrt(squares[comparable] / shared[comparable])
        nearest = np.argsort(distances, kind="stable")[:_SHOWN]
        return tuple(
            SimilarRow(int(self._rows[at]), *self._reported(at, self._column), float(distance))
            for at, distance in zip(
                self._targets[comparable[nearest]], distances[nearest], strict=True
            )
        )

    def _reported(self, at: int, column: int) -> tuple[float | str | None, float | None]:
        change = float(self._moves[at, column]) if self._are_levels[column] else None
        return plain_value(self._given.iat[self._rows[at], column]), change


def _places_near(completion: Completion, place: int) -> Integers:
    """Positions in the survey's `rows`: all of a small sheet, and the nearest of a long one."""
    length, width = len(completion.survey.rows), len(completion.survey.roles)
    end = place + 1 if completion.settings.past_only else length
    count = min(max(_MOST_CELLS // width, _FEWEST_ROWS), end)
    first = int(np.clip(place - count // 2, 0, end - count))
    return np.arange(first, first + count)


@dataclass(frozen=True)
class MapVotes:
    l_som: float
    x_som: float
    nested: float
    l_weight: float
    """The L-SOM's share of `nested`; the X-SOM has the rest."""


@dataclass(frozen=True)
class Vote:
    title: str
    description: str
    estimate: float
    weight: float


@dataclass(frozen=True)
class Explanation:
    """Everything after `value` is of the run's own fill, also if that was since corrected."""

    status: Status
    value: float | str | None
    """What the cell holds now: a reported value, a fill, a draw or a value set by hand."""
    estimate: float | str | None = None
    """The run's best estimate; None if the run did not fill the cell."""
    interval: tuple[float, float] | None = None
    maps: MapVotes | None = None
    """What the final maps make of the cell. In a blend, `votes` says how much they counted."""
    votes: tuple[Vote, ...] = ()
    """A blend's members, heaviest first. The weighted sum is the fill before bounds or rounding."""
    chances: tuple[tuple[str, float], ...] = ()
    """For a category, likeliest first."""
    peers: tuple[Peer, ...] = ()
    """Empty if the method looks at no other column."""
    similar_rows: tuple[SimilarRow, ...] = ()


def explain(
    completion: Completion, row: int, column: int, progress: Progress | None = None
) -> Explanation:
    """`row` and `column` are positions in the frame."""
    surveyed, fills = completion.survey, completion.fills
    if row not in range(len(surveyed.status)) or column not in range(len(surveyed.roles)):
        raise SettingsError(f"Cell {(row, column)} is outside the sheet.")
    status = Status(completion.status[row, column])
    found = Explanation(status, plain_value(completion.frame.iat[row, column]))
    if (place := surveyed.filled.find(row, column)) is None:
        return found

    fill = float(fills.rounded[place])
    if column in surveyed.categories:
        estimate = plain_value(surveyed.categories[column].values[int(fill)])
        found = replace(found, estimate=estimate, chances=_chances(completion, column, place))
    else:
        found = replace(
            found,
            estimate=fill,
            interval=(float(fills.lower[place]), float(fills.upper[place])),
            maps=_map_votes(completion, row, column),
            votes=_votes(fills.evidence, row, column),
        )
    if not METHODS[completion.settings.method].uses_other_columns:
        return found
    around = Surroundings(completion, row, column, fill, progress or Progress())
    return replace(found, peers=around.peers(), similar_rows=around.similar_rows())


def _chances(completion: Completion, column: int, place: int) -> tuple[tuple[str, float], ...]:
    if (chances := completion.fills.chances.get(column)) is None:
        return ()
    surveyed = completion.survey
    own = place - surveyed.filled.starts[column]
    shares, codes = chances.shares[own], np.broadcast_to(chances.codes, chances.shares.shape)[own]
    if chances.codes.ndim > 1:  # each fill has its own candidates, and some are only padding
        shares, codes = shares[shares > 0], codes[shares > 0]
    names = surveyed.categories[column].values[codes]
    return tuple((str(names[at]), float(shares[at])) for at in np.argsort(-shares, kind="stable"))


def _map_votes(completion: Completion, row: int, column: int) -> MapVotes | None:
    made = reconstruct_column(completion.evidence, column, len(completion.status))
    if made is None or np.isnan(made.nested[row]):
        return None
    return MapVotes(**{name: float(values[row]) for name, values in vars(made).items()})


def _votes(evidence: Evidence, row: int, column: int) -> tuple[Vote, ...]:
    if (predictions := evidence.predictions) is None:
        return ()
    places = np.flatnonzero((predictions.rows == row) & (predictions.columns == column))
    if not places.size:
        return ()
    scaling = predictions.scaling.for_columns(np.array([column]))
    estimates = scaling.restore(predictions.estimates[places[0]])
    weights = predictions.weights[predictions.sets[places[0]]]
    by_id = {member.id: member for member in evidence.weights}
    votes = (
        Vote(by_id[member].title, by_id[member].description, float(estimate), float(weight))
        for member, estimate, weight in zip(predictions.members, estimates, weights, strict=True)
    )
    return tuple(sorted(votes, key=lambda vote: -vote.weight))
