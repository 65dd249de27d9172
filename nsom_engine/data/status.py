"""What became of each cell, in words that a user can read."""

from enum import IntEnum


class Status(IntEnum):
    OBSERVED = 0

    FILLED = 1
    FILLED_LATE = 2
    FILLED_BEFORE_START = 3
    FILLED_AFTER_END = 4
    FILLED_HOLIDAY = 5
    FILLED_DISTRUSTED = 6
    FILLED_BY_HAND = 7

    BLANK_LATE = 16
    BLANK_BEFORE_START = 17
    BLANK_AFTER_END = 18
    BLANK_HOLIDAY = 19
    BLANK_EMPTY_COLUMN = 20
    BLANK_TEXT_COLUMN = 21
    BLANK_BY_ROLE = 22
    BLANK_NO_DATE = 23
    BLANK_STRAY_TEXT = 24
    BLANK_QUARTERLY = 25
    BLANK_WITHIN_QUARTER = 26
    BLANK_SHORT_HISTORY = 27
    BLANK_SILENT = 28
    BLANK_REJECTED = 29
    BLANK_ABSENT = 30
    BLANK_NO_PLACE = 31
    BLANK_FORMULA = 32
    BLANK_EARLIER_FILL = 33
    BLANK_EARLIER_BY_HAND = 34
    BLANK_NOT_APPLICABLE = 35
    BLANK_MEANS_NONE = 36
    BLANK_SAME_AS_ABOVE = 37
    BLANK_RARE = 38
    BLANK_WIPED_OUT = 39
    BLANK_YET_TO_COME = 40

    @property
    def is_filled(self) -> bool:
        return Status.FILLED <= self < FIRST_BLANK

    @property
    def is_blank(self) -> bool:
        return self >= FIRST_BLANK

    @property
    def reason(self) -> str:
        return _REASONS[self]


FIRST_BLANK = Status.BLANK_LATE
"""Codes from here up are cells left blank; those between 0 and here are fills."""

EDGE_BLANKS = (
    Status.BLANK_LATE,
    Status.BLANK_BEFORE_START,
    Status.BLANK_AFTER_END,
    Status.BLANK_SILENT,
    Status.BLANK_WIPED_OUT,
    Status.BLANK_YET_TO_COME,
)
"""The blanks that `edges="all"` fills."""

EXPLAINED = (
    Status.BLANK_NOT_APPLICABLE,
    Status.BLANK_MEANS_NONE,
    Status.BLANK_SAME_AS_ABOVE,
    Status.BLANK_RARE,
    Status.BLANK_WIPED_OUT,
    Status.BLANK_YET_TO_COME,
)
"""The blanks that a rule explains. Nothing is missing there."""

NEVER_WRITTEN = (
    Status.BLANK_STRAY_TEXT,
    Status.BLANK_ABSENT,
    Status.BLANK_NO_PLACE,
    Status.BLANK_FORMULA,
)
"""The cells that take no value, not even one set by hand."""

NOT_EMPTY = (
    Status.BLANK_STRAY_TEXT,
    Status.BLANK_FORMULA,
    Status.BLANK_EARLIER_FILL,
    Status.BLANK_EARLIER_BY_HAND,
)
"""The cells that are blank in the frame, and keep what they hold in the file."""

_REASONS = {
    Status.OBSERVED: "reported",
    Status.FILLED: "gap",
    Status.FILLED_LATE: "assumed late",
    Status.FILLED_BEFORE_START: "before the series starts",
    Status.FILLED_AFTER_END: "after the series ends",
    Status.FILLED_HOLIDAY: "nothing was reported on this date",
    Status.FILLED_DISTRUSTED: "reported, but treated as missing",
    Status.FILLED_BY_HAND: "set by hand",
    Status.BLANK_LATE: "after the last report, which may only be late",
    Status.BLANK_BEFORE_START: "before the series starts",
    Status.BLANK_AFTER_END: "after the series ends",
    Status.BLANK_HOLIDAY: "nothing was reported on this date, which may be a holiday",
    Status.BLANK_EMPTY_COLUMN: "the column has no number to learn from",
    Status.BLANK_TEXT_COLUMN: "the column holds labels or free text",
    Status.BLANK_BY_ROLE: "the column is set not to be filled",
    Status.BLANK_NO_DATE: "the row has no date",
    Status.BLANK_STRAY_TEXT: "the cell holds text, which is never overwritten",
    Status.BLANK_QUARTERLY: "the series reports less often, perhaps for the whole time between",
    Status.BLANK_WITHIN_QUARTER: "a later figure covers this period",
    Status.BLANK_SHORT_HISTORY: "too little was known by this date",
    Status.BLANK_SILENT: "the series had been silent for too long by this date",
    Status.BLANK_REJECTED: "the fill was rejected",
    Status.BLANK_ABSENT: "the file has no line for this date and series",
    Status.BLANK_NO_PLACE: "the file has no cell for this series on this date",
    Status.BLANK_FORMULA: "the cell’s formula depends on the table, or on a gap in another sheet",
    Status.BLANK_EARLIER_FILL: "earlier fill",
    Status.BLANK_EARLIER_BY_HAND: "set by hand in an earlier export",
    Status.BLANK_NOT_APPLICABLE: "the column does not apply to this row",
    Status.BLANK_MEANS_NONE: "a blank in this column means none",
    Status.BLANK_SAME_AS_ABOVE: "a blank in this column means the same as above",
    Status.BLANK_RARE: "the column records rare events or notes",
    Status.BLANK_WIPED_OUT: "the series had lost everything",
    Status.BLANK_YET_TO_COME: "no series has reported this date yet",
}
