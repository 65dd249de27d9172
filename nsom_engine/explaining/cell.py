"""Gathers what a run recorded about one cell. Numbers are in the sheet's units."""

from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.errors import SettingsError
from nsom_engine.explaining.surroundings import Peer, SimilarRow, Surroundings
from nsom_engine.methods import METHODS
from nsom_engine.preparing.columns import plain_value
from nsom_engine.progress import Progress
from nsom_engine.results.completion import Completion
from nsom_engine.results.evidence import Evidence
from nsom_engine.results.reconstructing import reconstruct_column
from nsom_engine.results.status import Status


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
    shares = chances.shares[place - surveyed.filled.starts[column]]
    names = surveyed.categories[column].values[chances.codes]
    return tuple((str(names[at]), float(shares[at])) for at in np.argsort(-shares, kind="stable"))


def _map_votes(completion: Completion, row: int, column: int) -> MapVotes | None:
    made = reconstruct_column(completion.evidence, column, len(completion.status))
    if made is None or np.isnan(made.nested[row]):
        return None
    return MapVotes(**{name: float(values[row]) for name, values in vars(made).items()})


def _votes(evidence: Evidence, row: int, column: int) -> tuple[Vote, ...]:
    if (ballot := evidence.ballot) is None:
        return ()
    places = np.flatnonzero((ballot.rows == row) & (ballot.columns == column))
    if not places.size:
        return ()
    scaling = ballot.scaling.for_columns(np.array([column]))
    estimates = scaling.restore(ballot.estimates[places[0]])
    weights = ballot.weights[ballot.sets[places[0]]]
    descriptions = {member.title: member.description for member in evidence.weights}
    votes = (
        Vote(title, descriptions[title], float(estimate), float(weight))
        for title, estimate, weight in zip(ballot.titles, estimates, weights, strict=True)
    )
    return tuple(sorted(votes, key=lambda vote: -vote.weight))
