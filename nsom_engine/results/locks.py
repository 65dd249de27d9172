"""What a file says of cells that are blank in its frame, yet are no ordinary gaps."""

from typing import Any

import numpy as np

from nsom_engine.results.status import Status
from nsom_engine.support.arrays import Codes, Mask


class Locked(np.ndarray[Any, np.dtype[np.bool_]]):
    """The mask of cells that must not be filled, with the reasons.

    Callers hand it from a sheet to `impute` as one argument. What is computed from it is a plain
    mask, in which every cell counts as stray text.
    """

    reasons: Codes | None = None
    """A `Status`, or 0. An earlier fill has one, though it is not locked."""

    @classmethod
    def of(cls, reasons: Codes) -> "Locked":
        locked: Locked = ((reasons > 0) & (reasons != Status.BLANK_EARLIER_FILL.value)).view(cls)
        locked.reasons = reasons
        return locked

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)


def reasons_in(locked: Mask | None) -> Codes | None:
    """None if there are none."""
    if isinstance(locked, Locked) and locked.reasons is not None:
        reasons = locked.reasons
    elif locked is not None:
        reasons = np.asarray(locked, bool) * np.uint8(Status.BLANK_STRAY_TEXT)
    else:
        return None
    return reasons if reasons.any() else None


def with_locks(status: Codes, reasons: Codes, distrusted: Mask) -> None:
    """Changes in place what a run would do with each cell, were they all ordinary gaps."""
    cells = np.nonzero(reasons)
    would, reason = status[cells], reasons[cells]
    is_filled = (would != Status.OBSERVED) & (would < Status.BLANK_LATE)
    is_refilled = (reason == Status.BLANK_EARLIER_FILL) | (
        (reason == Status.BLANK_EARLIER_BY_HAND) & distrusted[cells]
    )
    # An absent cell that would stay blank anyway, as before a launch, keeps that reason.
    stands = np.where(is_filled, is_refilled, reason == Status.BLANK_ABSENT)
    status[cells] = np.where(stands, would, reason)
