"""Why a run's fills can be trusted: its maps or clusters, its validation and its ranking.

`rows` and `columns` are always positions in the user's frame.
"""

from dataclasses import dataclass, field, replace

from nsom_engine.support.arrays import Floats, Halves, Integers, Mask, Singles
from nsom_engine.support.scaling import Scaling

FEWEST_TO_JUDGE = 5
"""The hidden cells that a column needs before anything is said of it alone."""
SIMPLE_FILLS = {
    "mean": "{whose} mean",
    "median": "{whose} median",
    "interpolate": "a straight line",
    "last-value": "the last value",
}
"""By id, the rivals that a method must beat, as a sentence names them."""


@dataclass(frozen=True)
class CountSearch:
    """A score against the number of clusters; lower is better."""

    measure: str
    """What the score is, in words fit for an axis."""
    counts: Integers
    scores: Floats
    chosen: int


@dataclass(frozen=True)
class ClusterEvidence:
    rows: Integers
    """The rows that were clustered: a sample of a long table."""
    labels: Integers
    """The cluster of each of `rows`."""
    points: Floats
    """Each of `rows` on the first two principal components."""
    columns: Integers
    """The frame position of each column of `profiles`. A category has one for each value."""
    profiles: Floats
    """Clusters × columns: each cluster's mean, in standard deviations from the column's mean."""
    search: CountSearch | None

    def placed(self, rows: Integers, columns: Integers) -> "ClusterEvidence":
        """From a job's positions to the frame's."""
        return replace(self, rows=rows[self.rows], columns=columns[self.columns])


@dataclass(frozen=True)
class MapEvidence:
    """One trained map. The L-SOM's samples are columns; the X-SOM's are rows."""

    side: int
    codebook: Singles
    """Units × components, in standard deviations. Unit `u` is at `divmod(u, side)`."""
    samples: Integers
    """The frame position of each sample; dates are oldest first."""
    components: Integers
    """The frame position of each component; dates are oldest first."""
    best_units: Integers
    """One for each sample; -1 for a sample with nothing observed."""
    distances: Floats
    """Each sample's mean squared distance from its best unit."""
    stability: Floats | None
    """For each sample, how often its neighbours on this map were so in the bootstrap (0 to 1;
    NaN where it has no neighbour or was not measured). None without the robust procedure."""
    film: Halves
    """Snapshots × units × a few evenly spaced components: the codebook as it trained."""


@dataclass(frozen=True)
class SizeSearch:
    """Validation error against grid size: mean squared, in units of each column's variance."""

    l_sides: Integers
    x_sides: Integers
    l_errors: Floats
    """One for each of `l_sides`; NaN until that size has been tried."""
    x_errors: Floats
    surface: Floats
    """The Nested SOM's error, `l_sides` × `x_sides`; NaN until tried."""
    folds: int
    chosen: tuple[int, int] | None = None
    """The sides (L, X) of the final maps, once the search has ended."""


@dataclass(frozen=True)
class MapErrors:
    """A row of the paper's table 1: mean squared errors, in units of each column's variance."""

    title: str
    sides: tuple[int, ...]
    learning: float
    validation: float
    test: float


@dataclass(frozen=True)
class Score:
    """How well one method estimated the known cells that were hidden from it."""

    id: str
    """Of the method or rival."""
    title: str
    estimates: Floats
    """For each hidden cell of the `Ranking`, in the sheet's unit."""
    error: float
    """Root mean square in the sheet's unit, with each column weighted by its fills.

    Meaningful if `Ranking.one_unit`.
    """
    scaled_error: float
    """The same in standard deviations of each column."""
    column_errors: Floats
    """Root mean square for each column of the frame, in its unit; NaN where none was hidden."""


@dataclass(frozen=True)
class Ranking:
    rows: Integers
    columns: Integers
    truth: Floats
    scores: tuple[Score, ...]
    """Best first."""
    used: Score
    """The method of this run."""
    mean: Score
    """The column mean, which any method should beat."""
    one_unit: bool
    """Whether the columns share a unit, so that one overall error in it means something."""
    no_better_than_mean: Integers
    """Columns with fills whose hidden cells the method estimated no better than their mean."""
    categories_right: dict[int, float] = field(default_factory=dict)
    """By column, the share of hidden categories that the method got right."""
    absolute_gains: dict[str, float] = field(default_factory=dict)
    """By simple fill: each column's gain in absolute error, averaged over the fills."""

    @property
    def rivals(self) -> tuple[Score, ...]:
        """The simple fills that were tested, other than the method itself."""
        scores = {score.id: score for score in self.scores if score is not self.used}
        return tuple(scores[name] for name in SIMPLE_FILLS if name in scores)

    @property
    def rival(self) -> Score:
        """The simple fill on which the method gained least. The mean has no rival but itself."""
        return self.mean if self.used is self.mean else min(self.rivals, key=self.gain_on)

    @property
    def gain(self) -> float:
        """How far the error is below the best simple fill's: 0.42 is 42% below."""
        return self.gain_on(self.rival)

    def gain_on(self, rival: Score) -> float:
        """The lesser of two measures, since a few huge cells can carry a root mean square."""
        ours, theirs = (s.error if self.one_unit else s.scaled_error for s in (self.used, rival))
        gain = 1 - ours / theirs if theirs > 0 else 0.0
        return min(gain, self.absolute_gains.get(rival.id, gain))

    def column_rival(self, column: int) -> Score:
        """The simple fill with the least error in one column."""
        if self.used is self.mean:
            return self.mean
        return min(self.rivals, key=lambda score: score.column_errors[column])


@dataclass(frozen=True)
class CategoryTrial:
    """One column's hidden categories. To a method, a rare one looks like the commonest."""

    rows: Integers
    seems_right: Mask
    seems_commonest: Mask

    def shares_right(self, codes: Floats) -> tuple[float, float]:
        """Of the method and of the commonest category, by the column's true `codes`."""
        is_commonest = codes[self.rows] == 0
        is_right = self.seems_right & (is_commonest | ~self.seems_commonest)
        return float(is_right.mean()), float(is_commonest.mean())


@dataclass(frozen=True)
class MemberWeight:
    """One member's share of a blend, averaged over the cells that were filled."""

    title: str
    description: str
    weight: float
    id: str = ""
    """Empty if it stands for several members."""


@dataclass(frozen=True)
class MemberPredictions:
    """What each member of a blend made of each cell that it filled, and how much that counted."""

    members: tuple[str, ...]
    """Their ids."""
    rows: Integers
    columns: Integers
    estimates: Singles
    """Cells × members, in standard deviations."""
    scaling: Scaling
    """By column."""
    weights: Floats
    """Sets of weights × members. Cells of one column and one kind of gap share a set."""
    sets: Integers
    """For each cell, its row of `weights`."""


@dataclass(frozen=True)
class Evidence:
    """Any part is absent if the method has no such thing or the sheet is too small for it."""

    l_map: MapEvidence | None = None
    x_map: MapEvidence | None = None
    map_scaling: Scaling | None = None
    """Of the L-SOM's samples. The spread is NaN for one that stands for a category."""
    search: SizeSearch | None = None
    map_errors: tuple[MapErrors, ...] = ()
    ranking: Ranking | None = None
    weights: tuple[MemberWeight, ...] = ()
    predictions: MemberPredictions | None = None
    clusters: ClusterEvidence | None = None
    categories: dict[int, CategoryTrial] = field(default_factory=dict)
    """By column. A sheet whose only gaps are categories has these and no ranking."""
