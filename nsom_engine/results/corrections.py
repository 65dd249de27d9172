"""What the user changes after a run: values set by hand, and fills rejected. Light to import."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING

from nsom_engine.data.status import NEVER_WRITTEN, Status
from nsom_engine.settings import NUMERIC_ROLES, Cell, Role

if TYPE_CHECKING:
    from nsom_engine.data.survey import Survey
    from nsom_engine.support.arrays import Codes

Correction = float | str | None
"""A number, a category, or None to leave the cell blank."""
Corrections = Mapping[Cell, Correction]


def refusal(surveyed: Survey, cell: Cell, correction: Correction) -> str:
    """Why the correction cannot be made; empty if it can."""
    if not all(0 <= at < size for at, size in zip(cell, surveyed.status.shape, strict=True)):
        return "The cell is outside the sheet."
    status, role = Status(surveyed.status[cell]), surveyed.roles[cell[1]]
    if status == Status.OBSERVED:
        return "A reported value is never changed. Treat it as missing first."
    if status == Status.BLANK_STRAY_TEXT:
        return "The cell holds text, which is never overwritten."
    if status == Status.BLANK_FORMULA:
        return "The cell holds a formula, which is never overwritten."
    if status in NEVER_WRITTEN or surveyed.dataset.lock_at(cell) == Status.BLANK_ABSENT:
        return "The file has no line for this cell."
    if correction is None:
        if status == Status.FILLED_DISTRUSTED:
            return "The cell holds a reported value. Trust it again, or type your own."
        return "" if status.is_filled else "The cell has no fill to reject."
    if role == Role.CATEGORY:
        is_text = isinstance(correction, str) and correction.strip()
        return "" if is_text or _is_number(correction) else "The column holds categories."
    if role not in NUMERIC_ROLES:
        return "Only a column of numbers or of categories takes a value."
    return "" if _is_number(correction) else "The column holds numbers."


def applicable(surveyed: Survey, corrections: Corrections) -> Corrections:
    """Those that still fit, after a change of roles or of the gaps to fill."""
    return {cell: new for cell, new in corrections.items() if not refusal(surveyed, cell, new)}


def corrected_status(status: Codes, corrections: Corrections) -> Codes:
    """The corrections must be applicable."""
    status = status.copy() if corrections else status
    for cell, correction in corrections.items():
        status[cell] = Status.BLANK_REJECTED if correction is None else Status.FILLED_BY_HAND
    return status


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)
