"""One thing for the user to look at."""

from dataclasses import dataclass
from enum import StrEnum

from nsom_engine.support.arrays import Integers


class Kind(StrEnum):
    """Most serious first."""

    TYPING_ERROR = "typing error"
    PERCENT = "percent"
    ZEROS = "zeros"
    STALE = "stale"
    TWINS = "twins"


@dataclass(frozen=True, eq=False)
class Finding:
    kind: Kind
    text: str
    rows: Integers
    columns: Integers
    """With `rows`, an entry for each cell: its position in the frame."""
    can_be_missing: bool = True
    """Whether treating the cells as missing is a remedy."""

    @property
    def cells(self) -> frozenset[tuple[int, int]]:
        """As `Settings.distrusted` takes them."""
        return frozenset(zip(self.rows.tolist(), self.columns.tolist(), strict=True))
