"""A cell's story in one line, for its tooltip and for a screen reader."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from nsom_engine.results.status import Status
from nsom_gui.sheet.marks import Mark

if TYPE_CHECKING:
    from nsom_gui.sheet.contents import Contents


def explanation(contents: Contents, row: int, column: int) -> str:
    mark, text = contents.mark(row, column), contents.text(row, column)
    if column in contents.added:
        return _explain_added(contents, row, column)
    status = Status(contents.status[row, column])
    aside = "" if status == Status.FILLED else f" ({status.reason})"
    if contents.survey.status[row, column] == Status.FILLED_DISTRUSTED:
        aside = f" (reported as {contents.sheet.display(row, column)}, but treated as missing)"
    is_drawn = contents.completion is not None and contents.completion.draw_seed is not None
    filled = f"filled with {'a random draw, ' * is_drawn}{text}{aside}"
    if mark in (Mark.FILLED, Mark.LATE):
        return filled + _interval(contents, row, column)
    if mark in (Mark.BY_HAND, Mark.REJECTED):
        return _explain_own(contents, row, column)
    return {
        Mark.NONE: f"{text}, as reported",
        Mark.MISSING: f"missing, to be filled{aside}",
        Mark.OUT_OF_DATE: f"filled with {text} under earlier settings, now out of date",
        Mark.BLANK: f"left blank ({status.reason})",
        Mark.EARLIER: f"{text}, a fill of an earlier export, which is not learnt from",
        Mark.FORMULA: "a formula that depends on the table; it stays, and is not learnt from",
        Mark.STRAY: f"“{text}” is text, which is neither used nor overwritten",
    }[mark]


def _explain_added(contents: Contents, row: int, column: int) -> str:
    if not (text := contents.text(row, column)):
        return "left blank (no reported quarter covers this month)"
    if contents.is_out_of_date:
        return f"estimated as {text} under earlier settings, now out of date"
    return f"estimated as {text}; the three months compound to the quarter’s figure"


def _explain_own(contents: Contents, row: int, column: int) -> str:
    text = contents.text(row, column)
    words = f"set by hand to {text}" if text else "left blank (the fill was rejected)"
    if contents.survey.status[row, column] == Status.FILLED_DISTRUSTED:
        words += f" (reported as {contents.sheet.display(row, column)})"
    if contents.completion is not None and not contents.is_out_of_date:
        result = contents.completion.uncorrected
        if Status(result.status[row, column]).is_filled:
            fill = contents.sheet.display(row, column, result.frame.iat[row, column])
            words += f"; NSOM’s fill is {fill}"
    return words


def _interval(contents: Contents, row: int, column: int) -> str:
    assert contents.completion is not None
    ends = [end[row] for end in contents.completion.intervals(column)]
    if pd.isna(ends[0]):
        return ""
    lower, upper = (contents.sheet.display(row, column, end) for end in ends)
    return f"; {100 * contents.completion.settings.coverage:g}% range {lower} to {upper}"
