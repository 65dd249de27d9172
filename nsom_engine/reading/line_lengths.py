"""Lines of text with more or fewer cells than their header."""

import numpy as np

from nsom_engine.errors import ReadError
from nsom_engine.reading.grid import Grid
from nsom_engine.reading.options import DELIMITERS, ReadOptions
from nsom_engine.reading.profile import Profile
from nsom_engine.reading.shapes import Kind
from nsom_engine.reading.vocabulary import DATE_NAME
from nsom_engine.support.arrays import Integers, Mask


def check_line_lengths(
    profile: Profile,
    heading: list[int],
    rows: Integers,
    columns: Integers,
    options: ReadOptions,
    name: str,
    notes: list[str],
) -> int:
    """Refuse lines whose cells have slipped into other columns. Returns `Region.name_shift`."""
    fields = profile.grid.fields
    rows = rows[profile.numbers[rows] > 0]
    if fields is None or not heading or not rows.size:
        return 0
    lengths, named = fields.lengths[rows], int(fields.lengths[heading].max())
    has_row_names = not profile.number_columns[0] or b'\n"' in fields.text[:10_000]
    is_shifted = (lengths == named + 1).all() and columns[-1] >= named
    if is_shifted and (has_row_names or fields.delimiter == " "):
        corner = profile.grid.text(heading[-1], 0)
        if corner and not DATE_NAME.search(corner):
            return 1
    usual = int(np.median(lengths))
    slipped = (profile.kinds[rows, named:] == Kind.NUMBER).any(axis=1)
    slipped |= (lengths > usual) & (usual == named) & (profile.misfits[rows] > 0)
    if usual == named and (longer := np.flatnonzero(lengths > usual)).size:
        slipped[longer] |= _has_split_number(profile.grid, rows[lengths == usual], rows[longer])
    mark = DELIMITERS.get(fields.delimiter, "delimiters")
    advice = f"Put quotes round names and numbers that contain {mark}, or choose the last column."
    if fields.delimiter == " ":
        slipped |= lengths < usual
        advice = "Its columns are separated by spaces, so write NA in each gap."
    if slipped.any() and options.last_column is None:
        at = int(np.argmax(slipped))
        raise ReadError(
            f"Row {rows[at] + 1:,} of {name} has {lengths[at]:,} cells, but the header has "
            f"{named:,}. {advice}"
        )
    is_last_line = rows[-1] == profile.grid.height - 1 and fields.text[-1:] not in b"\r\n"
    if is_last_line and len(rows) > 2 and lengths[-1] < lengths[:-1].min():
        notes.append(
            f"The file may be cut short: its last line has {lengths[-1]:,} of {usual:,} cells."
        )
    return 0


def _has_split_number(grid: Grid, sound: Integers, longer: Integers) -> Mask:
    """An unquoted 1,050.5 leaves a whole number where the other lines have decimals."""
    is_whole = grid.shapes_where(lambda shape: shape.digits.isdigit())
    sample = grid.codes[sound[:500]]
    has_decimals = grid.shapes_where(lambda shape: shape.mark)[sample].any(axis=0)
    unexpected = has_decimals & ~is_whole[sample].any(axis=0)
    return np.asarray((is_whole[grid.codes[longer]] & unexpected).any(axis=1))
