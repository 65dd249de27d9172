"""The selected cells, kept as blocks: there may be millions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nsom_engine.settings import Cell
from nsom_engine.support.arrays import Codes, Integers, Mask
from nsom_engine.support.errors import SettingsError

MOST_CELLS_EDITED = 20_000


@dataclass(frozen=True, eq=False)
class SelectedCells:
    rows: Integers
    columns: Integers
    """Those that have a selected cell, as positions in the contents and in the order of view."""
    chosen: Mask
    """Rows × columns."""

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.chosen))

    def where(self, status: Codes, test: Callable[[Codes], Mask]) -> Mask:
        """Like `chosen`. Added columns have no status, and are never among them."""
        part = status.take(self.rows, axis=0).take(self.columns, axis=1, mode="clip")
        wanted: Mask = test(part) & self.chosen & (self.columns < status.shape[1])
        return wanted

    def cells(self, wanted: Mask, most: int = MOST_CELLS_EDITED) -> list[Cell]:
        require_few(int(np.count_nonzero(wanted)), most)
        down, across = np.divmod(np.flatnonzero(wanted), len(self.columns))
        return list(zip(self.rows[down].tolist(), self.columns[across].tolist(), strict=True))


def require_few(count: int, most: int = MOST_CELLS_EDITED) -> None:
    if count > most:
        raise SettingsError(
            f"That would take {count:,} cells, and the limit is {most:,} at a time. Select fewer."
        )
