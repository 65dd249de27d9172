"""Finds the table among a sheet's titles, footnotes, totals and side notes."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from nsom_engine.reading.cells.addresses import column_letters
from nsom_engine.reading.cells.grid import Grid, block
from nsom_engine.reading.cells.shapes import Kind
from nsom_engine.reading.cells.vocabulary import (
    DATE_NAME,
    FOOTNOTE,
    SUMMARY,
    SUMMARY_IN_COMPANY,
    SURE_SUMMARY,
)
from nsom_engine.reading.layouts.preamble import comment_lines, description_rows, spaced_titles
from nsom_engine.reading.layouts.sections import Profile, Section, count, sections_of
from nsom_engine.reading.options import DELIMITERS, ReadOptions
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.errors import ReadError
from nsom_engine.support.wording import not_read, quoted, row_number, some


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


class NoTable(ReadError):
    """The sheet holds nothing that could be filled."""


@dataclass(frozen=True, eq=False)
class Region:
    grid: Grid
    heading: list[int]
    """The rows that describe the columns. The names come from some or all of them."""
    rows: Integers
    columns: Integers
    name_shift: int
    """1 where the header has no cell over the row names, as R writes it; -1 after a "#"."""
    notes: tuple[str, ...]


def find_region(grid: Grid, options: ReadOptions, name: str) -> Region:
    left = (options.first_column or 1) - 1
    given = [row - 1 for row in sorted(options.header_rows or ())]
    comments, commented_header = comment_lines(grid) if options.edition > 1 else ([], [])
    descriptions: list[int] = []
    if options.edition > 1:
        first_row = options.first_row or grid.height + 1
        descriptions = [r for r in description_rows(grid) if r + 1 < first_row and r not in given]
        titles = [] if commented_header else spaced_titles(grid, comments)
        comments += descriptions + [row for row in titles if row + 1 < first_row]
    comments = [row for row in comments if row not in given or row in commented_header]
    profile = Profile(grid, left, options.last_column or grid.width, comments)
    if given and given[-1] >= grid.height:
        raise ReadError(f"{name} has {grid.height:,} rows, so row {given[-1] + 1} is no header.")
    sections = sections_of(profile, given[-1] + 1 if given else 0) if profile.filled.any() else []
    if not sections:
        raise _no_table(profile, name)
    if options.edition > 1:
        sections = _across_broken_lines(profile, sections)
    section = _chosen(profile, sections, options.first_row or (1 if given else None))
    if options.edition > 1:
        section = _without_empty_series(profile, section)
    heading = (section.heading or commented_header) if options.header_rows is None else given
    start = section.start if options.first_row is None else options.first_row - 1
    start = max(start, heading[-1] + 1 if heading else 0)
    stop = section.stop if options.last_row is None else min(options.last_row, grid.height)

    notes: list[str] = []
    if descriptions:
        notes.append(not_read("Row", descriptions, row_number, "a description of the columns"))
    rows = _without_interruptions(profile, np.arange(start, stop), heading)
    rows = _without_summaries(profile, rows, options.last_row is None, notes)
    if not rows.size:
        raise _no_table(profile, name)
    columns = _columns_in_use(profile, heading, rows, options, notes)
    shift = check_line_lengths(profile, heading, rows, columns, options, name, notes)
    shift = -1 if heading and heading == commented_header else shift
    others = [s for s in sections if s.heading and (s.stop <= start or s.start > stop)]
    if others := [s for s in others if np.count_nonzero(profile.numbers[s.start : s.stop]) > 1]:
        places = some(others, lambda other: row_number(other.heading[0]))
        notes.append(f"Only one table is read. There is another table at row {places}.")
    return Region(grid, heading, rows, columns, shift, tuple(notes))


def _across_broken_lines(profile: Profile, sections: list[Section]) -> list[Section]:
    """The tail of a line that was broken inside its text is no header of another table."""
    if profile.grid.fields is None:
        return sections
    joined, lengths = sections[:1], profile.grid.fields.lengths
    for section in sections[1:]:
        row, usual = section.heading[-1], lengths[joined[-1].start]
        is_tail = Kind.NUMBER in profile.kinds[row] and Kind.TEXT in profile.kinds[row, :1]
        if is_tail and lengths[row] < usual - 1 and lengths[section.start] == usual:
            joined[-1] = Section(joined[-1].heading, joined[-1].start, section.stop)
        else:
            joined.append(section)
    return joined


def _without_empty_series(profile: Profile, section: Section) -> Section:
    """Below a header of periods, a row with labels and no figures is a series, and no header."""
    for at, row in enumerate(section.heading[:-1]):
        below = profile.kinds[section.heading[at + 1 :]] != Kind.EMPTY
        is_label = profile.kinds[row] == Kind.TEXT
        if profile.numbers[row] > 1 and not below[:, ~is_label].any():
            return Section(section.heading[: at + 1], row + 1, section.stop)
    return section


def _no_table(profile: Profile, name: str) -> NoTable:
    if not profile.filled.any():
        return NoTable(f"{name} has no cells to read.")
    if np.count_nonzero(profile.filled) == 1:
        return NoTable(f"{name} has a header but no rows of data.")
    hint = " If it is a table, choose its delimiter." if profile.grid.fields else ""
    return NoTable(f"{name} has no rows of numbers.{hint}")


def _chosen(profile: Profile, sections: list[Section], first_row: int | None) -> Section:
    if first_row is not None:
        return next((s for s in sections if s.stop >= first_row), sections[-1])
    sizes = np.array([profile.numbers[s.start : s.stop].sum() for s in sections])
    return sections[int(np.argmax(2 * sizes >= sizes.max()))]


def _without_interruptions(profile: Profile, rows: Integers, heading: list[int]) -> Integers:
    """Without blank rows, rules, comments and repeats of the header."""
    used = rows[profile.filled[rows] > 0]
    if len(profile.used_columns) == 1 and used.size:
        return np.arange(rows[0], used[-1] + 1)  # In a single column, a blank line is a gap.
    kept = np.ones(len(used), bool)
    headers = [profile.cells(row) for row in heading]
    labels = {header[0] for header in headers if header}
    is_bare = (profile.numbers[used] == 0) | (profile.misfits[used] > 0)
    suspects = np.flatnonzero(is_bare & ~profile.dated[used])
    firsts = np.argmax(profile.kinds[used[suspects]] != Kind.EMPTY, axis=1)
    for at, label in zip(suspects, profile.grid.texts(used[suspects], firsts), strict=True):
        row = int(used[at])
        if label in labels:
            kept[at] = profile.cells(row) not in headers
        elif profile.filled[row] == 1 and _is_cut_short(profile.grid, row):
            kept[at] = label[:1].isdigit()
        elif not label.strip("-=_:") and not "".join(profile.cells(row)).strip("-=_:"):
            kept[at] = at > 0 and len(label) <= 3  # Further down, short dashes are gaps.
    return used[kept]


def _is_cut_short(grid: Grid, row: int) -> bool:
    return grid.fields is not None and grid.fields.lengths[row] == 1 < grid.width


def _without_summaries(profile: Profile, rows: Integers, trim: bool, notes: list[str]) -> Integers:
    end = len(rows)
    summaries: list[int] = []
    while trim and end > 1:
        if profile.dated[row := int(rows[end - 1])]:
            # A date alone below a blank row says when the report was made.
            if profile.filled[row] > 1 or row - rows[end - 2] <= np.median(np.diff(rows[:end])):
                break
        elif profile.numbers[row] or profile.is_labelled(row, SUMMARY):
            if not _is_last_summary(profile, rows[:end], bool(summaries)):
                break
            summaries.append(row)
        elif not _is_footnote(profile, rows[:end]):
            break
        end -= 1
    rows = rows[:end]
    inner = _subtotals(profile, rows)
    if summaries := sorted(summaries + inner):
        labels = {row: f"{row + 1} ({quoted(profile.label(row))})" for row in summaries}
        notes.append(not_read("Row", summaries, labels.__getitem__, "a summary of other rows"))
    return rows[~np.isin(rows, inner)] if inner else rows


def _is_last_summary(profile: Profile, rows: Integers, follows_summary: bool) -> bool:
    row = int(rows[-1])
    if profile.is_labelled(row, SUMMARY):
        # A label that other rows have too is a category.
        column = np.argmax(profile.kinds[row] != Kind.EMPTY)
        labels = profile.grid.texts(rows[-200:-1], column)
        return profile.label(row) not in labels or _sums(profile, row, rows[:-1])
    if profile.is_labelled(row, SUMMARY_IN_COMPANY):
        numbers = profile.grid.numbers
        is_extreme = ((numbers[rows[:-1]] == numbers[row]).any(0) | np.isnan(numbers[row])).all()
        has_company = follows_summary or any(profile.is_labelled(r, SUMMARY) for r in rows[-4:-1])
        return has_company and bool(is_extreme or profile.label(row)[0] not in "Mm")
    return len(rows) > 3 and profile.numbers[row] > 1 and _sums(profile, row, rows[:-1])


def _sums(profile: Profile, row: int, parts: Integers) -> bool:
    columns = np.flatnonzero(profile.kinds[row] == Kind.NUMBER)[-8:]
    totals = profile.grid.numbers[row, columns]
    with np.errstate(invalid="ignore", over="ignore"):
        sums = (np.nansum(profile.grid.numbers[:, column][parts]) for column in columns)
        return bool(totals.any()) and all(map(partial(math.isclose, rel_tol=1e-4), sums, totals))


def _is_footnote(profile: Profile, rows: Integers) -> bool:
    row = int(rows[-1])
    if profile.kinds[row].max() == Kind.MARKER:
        return False
    recent = rows[-30:]
    numbered = recent[profile.numbers[recent] > 0]
    is_apart = numbered.size and not profile.filled[numbered[-1] : row].all()
    is_lone = profile.filled[row] == 1 and profile.misfits[row] and profile.number_columns.sum() > 1
    return bool(
        is_apart or is_lone or (profile.filled[row] < 3 and FOOTNOTE.match(profile.label(row)))
    )


def _subtotals(profile: Profile, rows: Integers) -> list[int]:
    undated = rows[~profile.dated[rows]]
    found: list[int] = []
    for column in profile.used_columns[:2]:
        worded = undated[profile.kinds[undated, column] == Kind.TEXT]
        start = 0
        for row in worded[_mention_total(profile.grid, worded, column)].tolist():
            label, at = profile.grid.text(row, column), int(np.searchsorted(rows, row))
            # Total is also a company's name, so the figures have to bear the label out.
            if SURE_SUMMARY.fullmatch(label) or (
                at - start > 1 and _sums(profile, row, rows[start:at])
            ):
                found.append(row)
            start = at + 1
    return sorted(set(found))


def _mention_total(grid: Grid, rows: Integers, column: int) -> Mask:
    if not rows.size:
        return np.zeros(0, bool)
    found: Mask = grid.series(rows, column).str.contains("total", case=False).to_numpy(bool)
    return found


def _columns_in_use(
    profile: Profile, heading: list[int], rows: Integers, options: ReadOptions, notes: list[str]
) -> Integers:
    body = block(profile.kinds, rows, np.arange(profile.grid.width))
    filled = count(body != Kind.EMPTY.value, 0)
    named = (profile.kinds[heading] != Kind.EMPTY).any(axis=0)
    used = np.flatnonzero(named | (filled > 0))
    groups = np.split(used, np.flatnonzero(np.diff(used) > 1) + 1)
    if len(groups) == 1 or not heading:
        return used
    numbers, words = count(body == Kind.NUMBER.value, 0), count(body == Kind.TEXT.value, 0)
    main = max(groups, key=lambda group: numbers[group].sum())

    def is_aside(group: Integers) -> bool:
        is_short = 2 * filled[group].max() < filled[main].max()
        has_labels = words[group[0]] > numbers[group[0]]
        is_table = has_labels and len(group) > 1 and group[0] > main[0] and numbers[group].any()
        return group is not main and bool(
            is_table or (is_short and (has_labels or not named[group].any()))
        )

    aside: list[int] = []
    while options.last_column is None and is_aside(groups[-1]):
        aside += groups.pop().tolist()
    while options.first_column is None and is_aside(groups[0]):
        aside += groups.pop(0).tolist()
    if aside:
        notes.append(not_read("Column", sorted(aside), column_letters, "apart from the table"))
    return np.concatenate(groups)
