"""Turns the cells of each series into numbers, gaps, text or stray text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nsom_engine.reading.cells.grid import ShapeCodes, plain
from nsom_engine.reading.cells.shapes import ALWAYS_MISSING, Kind
from nsom_engine.reading.cells.vocabulary import slips_in, slips_note, tidy
from nsom_engine.reading.computed import computed_cells
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.layouts.sections import count
from nsom_engine.reading.missing_codes import counts_rows, guess_codes, number_of
from nsom_engine.reading.numbers import Numbers
from nsom_engine.reading.options import Layout, ReadOptions
from nsom_engine.settings import NUMERIC_ROLES
from nsom_engine.support.arrays import Codes, Floats, Mask
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import Note, Topic, counted, quoted, some

_MOST_STRAY_WORDS = 3
_MOST_EXACT_DIGITS = 15
_MOST_CATEGORIES = 10_000


@dataclass(frozen=True, eq=False)
class Contents:
    values: Floats
    """NaN for gaps, stray text and the cells of text columns."""
    texts: "dict[int, pd.Series[str]]"
    """The text columns, by position."""
    stray: Mask
    marks: list[str]
    """Each column's decimal mark."""
    shows_percent: Mask
    decimal: str | None
    missing: tuple[str, ...]
    notes: list[str]
    computed: frozenset[int] = frozenset()
    """The columns that formulas compute from the table's own cells."""
    formulas: Mask | None = None
    """The other cells whose formulas make them no reported value, and no gap either."""
    from_gaps: Mask | None = None
    """The formulas of either kind whose results depend on a gap."""


def contents_of(arrangement: Arrangement, options: ReadOptions, progress: Progress) -> Contents:
    grid, width = arrangement.grid, len(arrangement.names)
    if beyond := [position + 1 for position in options.roles if position not in range(width)]:
        raise SettingsError(f"A role is given for column {beyond[0]}, but there are only {width}.")
    kinds = np.array(arrangement.take(grid.kinds, Kind.EMPTY))
    codes = arrangement.take(grid.codes, 0)
    as_parsed = arrangement.take(grid.numbers, np.nan)
    values = as_parsed.copy(order="F")
    progress.check()
    _apply_chosen_words(arrangement, kinds, options)
    notes = _settle_dashes(arrangement, kinds, codes, values, options)
    is_word = kinds >= Kind.DATE.value
    is_number = _number_columns(arrangement, kinds, is_word, values, codes, options)
    is_word |= _limits(arrangement, codes, options)
    if is_word.any():
        values[is_word] = np.nan
    values[:, ~is_number] = np.nan
    progress.check()

    numbers = Numbers(arrangement, values, codes, notes)
    decimal, marks = numbers.settle_marks(options.decimal, is_number)
    numbers.settle_magnitudes()
    progress.check()
    missing = _blank_codes(values, is_number, options, notes)
    shows_percent = numbers.settle_percent_signs()
    if as_parsed.strides[0] == as_parsed.itemsize and np.array_equal(
        values.view("u8"), as_parsed.view("u8")
    ):
        values = as_parsed  # which spares the copy's memory
    texts = {}
    for column in np.flatnonzero(~is_number).tolist():
        progress.check()
        spelled = text_column(arrangement, column, missing, options.not_missing)
        counts = spelled.value_counts()
        is_category = 2 * len(counts) <= len(spelled) and len(counts) <= _MOST_CATEGORIES
        if is_category and (slips := slips_in(dict(zip(counts.index, counts, strict=True)))):
            spelled = spelled.replace(slips)
            notes.append(slips_note(slips))
        texts[column] = spelled
    if kept := [column for column, spelled in texts.items() if (spelled == "NA").any()]:
        gaps = [at[:200] for at in np.nonzero((kinds == Kind.MARKER) & is_number)]
        if "NA" in arrangement.texts(*gaps):
            notes.append(
                f'"NA" is kept as text in {some(kept, arrangement.names.__getitem__)}. If it '
                "marks a gap there too, add it to the missing codes."
            )
    stray = is_word & is_number
    computed, formulas, from_gaps = frozenset[int](), None, None
    if options.edition >= 2:
        computed, formulas, from_gaps = computed_cells(
            arrangement, values, texts, stray, options, notes, progress
        )
    if formulas is not None:
        stray &= ~formulas
    if stray.any():
        notes.append(Note.on(Topic.STRAY_TEXT, _stray_note(arrangement, stray)))
    found = values, texts, stray, marks, shows_percent, decimal, missing, notes
    return Contents(*found, computed, formulas, from_gaps)


def _apply_chosen_words(arrangement: Arrangement, kinds: Codes, options: ReadOptions) -> None:
    words = [code for code in options.missing or () if number_of(code) is None]
    changes = (words, Kind.TEXT, Kind.MARKER), (options.not_missing, Kind.MARKER, Kind.TEXT)
    for chosen, before, after in changes:
        if chosen:
            rows, columns = np.nonzero(kinds == before)
            texts = pd.Series(arrangement.texts(rows, columns), dtype="str").str.lower()
            named = texts.isin([word.strip().lower() for word in chosen]).to_numpy()
            kinds[rows[named], columns[named]] = after


def _settle_dashes(
    arrangement: Arrangement, kinds: Codes, codes: ShapeCodes, values: Floats, options: ReadOptions
) -> list[str]:
    is_dash = arrangement.grid.shapes_where(lambda shape: shape.is_zero_dash)
    if not is_dash.any() or not (cells := is_dash[codes]).any():
        return []
    if "-" in (options.missing or ()):
        kinds[cells], values[cells] = Kind.MARKER, np.nan
        return []
    return [
        f"The dash of an accounting format is read as 0, in {counted(int(cells.sum()), 'cell')}. "
        'If it marks a gap, add "-" to the missing codes.'
    ]


def _limits(arrangement: Arrangement, codes: ShapeCodes, options: ReadOptions) -> Mask | bool:
    """Cells such as <0.5 count against no column of numbers, but are no gaps."""
    is_limit = arrangement.grid.shapes_where(lambda shape: shape.tag == "<")
    if not is_limit.any():
        return False
    cells: Mask = is_limit[codes]
    if options.missing:
        texts = pd.Series(arrangement.texts(*np.nonzero(cells)), dtype="str").str.lower()
        cells[cells] = ~texts.isin([word.strip().lower() for word in options.missing])
    return cells


def _number_columns(
    arrangement: Arrangement,
    kinds: Codes,
    is_word: Mask,
    values: Floats,
    codes: ShapeCodes,
    options: ReadOptions,
) -> Mask:
    numbers, words = count(kinds == Kind.NUMBER.value, 0), count(is_word, 0)
    is_number: Mask = numbers >= words
    if arrangement.layout not in (Layout.DOWN, Layout.TABLE):
        return np.ones_like(is_number)
    for column in np.flatnonzero(~is_number & (numbers > 0)).tolist():
        # A series may say "not launched" for most of its length.
        said = set(arrangement.texts(np.flatnonzero(is_word[:, column])[:2000], column))
        figures = pd.unique(values[kinds[:, column] == Kind.NUMBER, column])
        is_series = arrangement.layout is Layout.DOWN or len(figures) > 2 * len(said)
        is_number[column] = is_series and len(said) <= min(len(figures), _MOST_STRAY_WORDS)
    if arrangement.layout is Layout.TABLE and (kinds[:, numbers > 0] != Kind.MARKER).all():
        # Where no gap is written NA, a column of nothing else is a region.
        for column in np.flatnonzero((numbers == 0) & (kinds == Kind.MARKER).any(axis=0)).tolist():
            is_number[column] &= "NA" not in arrangement.texts(slice(None), column)
    is_number &= ~_are_codes(arrangement, values, codes)
    for column, role in options.roles.items():
        is_number[column] |= role in NUMERIC_ROLES
    return is_number


def _are_codes(arrangement: Arrangement, values: Floats, codes: ShapeCodes) -> Mask:
    """The columns of digits that a number would spoil: 00042, or an account's 18 digits."""
    shapes = arrangement.grid.shapes
    lengths = np.array([len(s.digits) if s.digits.isdigit() else 0 for s in shapes])
    has_marks = np.array([bool(s.mark or s.prefix.strip() or s.suffix.strip()) for s in shapes])
    smallest = np.where(lengths > 1, 10.0 ** (lengths - 1), -np.inf)
    found = np.zeros(values.shape[1], bool)
    if lengths.max() > 1:
        sample = codes[:: max(1, len(codes) // 500)]
        for column in np.flatnonzero(~has_marks[sample].any(axis=0)):
            own = codes[:, column].astype(np.intp)
            length, padded = lengths[own], values[:, column] < smallest[own]
            is_whole = not has_marks[own].any()
            # One slip of the finger does not make a column of counts into codes.
            is_padded = padded.sum() > 1 or (padded.any() and np.ptp(length[length > 0]) == 0)
            is_long = length.any() and length[length > 0].min() > _MOST_EXACT_DIGITS
            found[column] = is_whole and (is_padded or is_long)
    return found


def _blank_codes(
    values: Floats, is_number: Mask, options: ReadOptions, notes: list[str]
) -> tuple[str, ...]:
    missing = options.missing
    if missing is None:
        missing = guess_codes(values, is_number, options.not_missing, options.edition)
    for code in missing:
        if (number := number_of(code)) is not None and (found := values == number).any():
            if options.edition >= 2:
                for column in np.flatnonzero(count(found, 0) == 1):
                    found[:, column] &= not counts_rows(values[:, column])
            values[found] = np.nan
            cells = counted(int(found.sum()), "cell")
            notes.append(f"{plain(number)} is read as a gap, in {cells}.")
    return missing


def text_column(
    arrangement: Arrangement, column: int, missing: tuple[str, ...], not_missing: tuple[str, ...]
) -> "pd.Series[str]":
    lines, columns = arrangement.places(slice(None), column)
    positions, distinct = pd.factorize(
        arrangement.grid.series(np.maximum(lines, 0), int(columns[0]))
    )
    texts = pd.Series(distinct)
    unusual = texts.str.contains(r"^['=]|[^ -~]")
    texts = texts.mask(unusual, texts[unusual].map(tidy).astype("str"))
    lowered = texts.str.lower()
    is_gap = lowered.isin([word.strip().lower() for word in missing])
    is_gap |= texts.str.fullmatch(ALWAYS_MISSING.pattern.removeprefix("(?i)"), case=False)
    is_gap &= ~lowered.isin([word.strip().lower() for word in not_missing]) & (texts != "Nan")
    return pd.Series(
        texts.mask(is_gap | (texts == "")).array.take(
            np.where(lines < 0, -1, positions), allow_fill=True
        )
    )


def _stray_note(arrangement: Arrangement, stray: Mask) -> str:
    cells = np.argwhere(stray)
    places = some(
        cells, lambda at: f"{quoted(arrangement.texts(*at).item())} in {arrangement.address(*at)}"
    )
    return f"Text among numbers is kept as written, and never overwritten: {places}."
