"""What a cluster method found. Rows and columns are positions in the user's frame."""

from dataclasses import dataclass, replace

from nsom_engine.support.arrays import Floats, Integers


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
