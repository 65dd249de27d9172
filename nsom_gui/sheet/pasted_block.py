"""Where the cells of a pasted block belong: by its headings and dates, or else by the selection."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import count

import numpy as np

from nsom_engine.data.dates import AmbiguousDates, parse_dates
from nsom_engine.reading.cells.shapes import Kind, classify
from nsom_engine.reading.cells.vocabulary import DATE_NAME, YEAR_NAME, tidy, tidy_name
from nsom_engine.settings import NUMERIC_ROLES, Cell, Role
from nsom_engine.support.errors import SettingsError
from nsom_engine.support.wording import shortened, some
from nsom_gui.document.contents import Contents
from nsom_gui.sheet.entering import is_gap_word, read_entry

Place = int | str
"""A row or a column of the sheet, or the reason why there is none."""

_OUTSIDE = "outside the sheet"
_SAMPLED = 50


def placed(
    contents: Contents, lines: list[list[str]], rows: list[int], columns: list[int]
) -> Iterator[tuple[Cell | str, str]]:
    """`rows` and `columns` are those in view from the selection's corner on."""
    block = _Block(contents, lines, columns)
    across = block.across()
    for row, line in zip(block.down(rows, across), block.body, strict=True):
        for at, column in across.items():
            if isinstance(column, str):
                yield column, line[at]
            else:
                yield row if isinstance(row, str) else (row, column), line[at]


class _Block:
    def __init__(self, contents: Contents, lines: list[list[str]], columns: list[int]) -> None:
        self._contents, self._in_view = contents, dict(enumerate(columns))
        width = max(map(len, lines))
        lines = [line + [""] * (width - len(line)) for line in lines]
        top = next((at for at, line in enumerate(lines) if "".join(line).strip()), 0)
        self._first, self._rest = lines[top], lines[top + 1 :]
        self._date_at = self._find_dates()
        others = (at for at in range(width) if at != self._date_at)
        self._by_position = dict(zip(others, map(self._in_view.get, count()), strict=False))
        self._has_headings = self._starts_with_headings()
        self.body = self._rest if self._has_headings else lines

    def across(self) -> dict[int, Place]:
        """For each of the block's columns but its dates."""
        if not self._has_headings:
            return {at: _OUTSIDE if c is None else c for at, c in self._by_position.items()}
        found = {at: self._named(self._first[at]) for at in self._by_position}
        unknown = [self._first[at] for at, column in found.items() if column is None]
        if len(unknown) == len(found):
            words = [text for text in unknown if _is_wording(text)] or unknown
            example = next((text for text in words if text.strip()), "")
            raise _refusal(
                f"No column is called {_quoted(example)}." if example else "No column is named.",
                "Use the sheet’s own names as headings, or copy the values alone.",
            )
        uses = Counter(found.values())
        if twice := [c for c, times in uses.items() if c is not None and times > 1]:
            name = _quoted(self._contents.name(twice[0]))
            raise _refusal(f"Two pasted columns are called {name}.", "Copy one of them.")
        names = some([name for name in unknown if name.strip()], _quoted)
        reason = f"under a heading that the sheet lacks ({names})" if names else "under no heading"
        return {at: reason if column is None else column for at, column in found.items()}

    def down(self, rows: list[int], across: dict[int, Place]) -> list[Place]:
        """For each line of the body. A column that identifies the rows leaves `across`."""
        if self._date_at is not None:
            return self._by_date([line[self._date_at] for line in self.body], rows)
        if self._has_headings:
            for at, column in list(across.items()):
                if isinstance(column, int) and (labels := self._identifiers(column)):
                    keys = [tidy(line[at].strip()) for line in self.body]
                    del across[at]
                    return _matched(keys, labels, rows, f"{_quoted(self._first[at])} values")
            if isinstance(across[0], str) and self._labels_its_rows():
                example = _quoted(next(line[0] for line in self.body if line[0].strip()))
                raise _refusal(f"No row is called {example}.", "Leave out the first column.")
        return [rows[at] if at < len(rows) else _OUTSIDE for at in range(len(self.body))]

    def _labels_its_rows(self) -> bool:
        cells = [line[0] for line in self.body[:_SAMPLED] if line[0].strip()]
        is_date_title = _names_dates(self._first[0]) and bool(self._labels)
        return bool(cells) and (is_date_title or _mostly(list(map(_is_wording, cells))))

    def _identifiers(self, column: int) -> list[str]:
        """The cells of a column of labels, if they tell the rows apart."""
        contents = self._contents
        if contents.role(column) is not Role.LABEL:
            return []
        if column in contents.sheet.texts:
            labels: list[str] = contents.texts(column).fillna("").tolist()
        else:
            labels = [f"{number:.0f}" for number in contents.numbers(column).tolist()]
        return labels if 2 * len(set(labels)) > len(labels) else []

    def _by_date(self, texts: list[str], rows: list[int]) -> list[Place]:
        advice = f"Write them like {self._labels[0]}, or copy the values alone."
        try:
            keys = self._as_labels(texts)
        except AmbiguousDates:
            raise _refusal("The dates could have the day or the month first.", advice) from None
        if set(keys).isdisjoint(self._labels):
            raise _refusal("None of the pasted dates is in the sheet.", advice)
        return _matched(keys, self._labels, rows, "dates")

    @cached_property
    def _labels(self) -> list[str]:
        sheet = self._contents.sheet
        dates = sheet.dates
        return [] if dates is None else dates.strftime(sheet.date_format).tolist()

    def _as_labels(self, texts: list[str]) -> list[str]:
        """Empty for what is not a date."""
        if (parsed := parse_dates(texts, numbers=True)) is None:
            return [""] * len(texts)
        return parsed.dates.strftime(self._contents.sheet.date_format).fillna("").tolist()

    def _find_dates(self) -> int | None:
        if not self._labels or len(self._first) == 1:
            return None
        texts = self._contents.sheet.texts
        sample = [self._first, *self._rest[:_SAMPLED]]
        for at, (title, *below) in enumerate(zip(*sample, strict=True)):
            cells = [text for text in below if text.strip()] or [title]
            # A panel may have dates of another sort in a column of its own.
            is_own = self._named(title) is not None or (
                at > 0 and _is_date(title) and self._in_view.get(at) in texts
            )
            if not is_own and _mostly(list(map(_is_date, cells))):
                return at
            if not is_own and at == 0 and self._are_dates_in_figures(cells):
                return at
        return None

    def _are_dates_in_figures(self, cells: list[str]) -> bool:
        """Such as 2019 or 201904, if they are the sheet's and no column in view holds the like."""
        if not all(text.strip().isdigit() for text in cells) or len(set(cells)) < len(cells):
            return False
        if not _mostly(np.isin(self._as_labels(cells), self._labels).tolist()):
            return False
        title, figure = self._first[0], float(cells[0])
        if not title.strip().isdigit():
            return not title.strip() or _names_dates(title)
        own = self._contents.numbers(self._in_view[0])
        return not (np.abs(own - figure) < figure / 10).any()

    def _starts_with_headings(self) -> bool:
        if self._date_at is not None:
            title = self._first[self._date_at].strip()
            if not (_is_date(title) or title.isdigit()):
                return True
        return any(self._is_heading(at, column) for at, column in self._by_position.items())

    def _is_heading(self, at: int, column: int | None) -> bool:
        """Whether a cell of the first line is wording, and no value of the column it would meet."""
        contents, text = self._contents, self._first[at]
        if not _is_wording(text):
            return False
        if column is None or column in contents.added:
            return True
        if (categories := contents.survey.categories.get(column)) is not None:
            alike = [*map(str, categories.values), *(line[at] for line in self._rest)]
            return _loose(text) not in map(_loose, alike)
        if contents.role(column) not in NUMERIC_ROLES:
            return self._named(text) is not None
        try:
            read_entry(contents.sheet, contents.survey, column, text)
        except SettingsError:
            return True
        return False

    def _named(self, title: str) -> int | None:
        exact, loose = self._names
        return exact.get(tidy_name(title), loose.get(_loose(title)))

    @cached_property
    def _names(self) -> tuple[dict[str, int], dict[str, int]]:
        names = [self._contents.name(column) for column in range(self._contents.width)]
        uses = Counter(map(_loose, names))
        loose = {_loose(name): at for at, name in enumerate(names) if uses[_loose(name)] == 1}
        return {tidy_name(name): at for at, name in enumerate(names)}, loose


def _matched(keys: list[str], labels: list[str], rows: list[int], noun: str) -> list[Place]:
    if keys == [labels[row] for row in rows[: len(keys)]]:  # which settles repeated ones too
        return list(rows[: len(keys)])
    found = {label: row for row, label in enumerate(labels) if label}
    repeated = {key for each in (keys, labels) for key, times in Counter(each).items() if times > 1}
    places: dict[str, Place] = {
        key: f"at {noun} that are repeated" if key in repeated else row
        for key, row in found.items()
    }
    return [places.get(key, f"{_OUTSIDE}’s {noun}") for key in keys]


def _kind(text: str) -> Kind:
    return classify(text.strip().translate(str.maketrans("012345678", "9" * 9))).kind


def _is_date(text: str) -> bool:
    return _kind(text) == Kind.DATE


def _is_wording(text: str) -> bool:
    return not is_gap_word(text) and _kind(text) >= Kind.DATE


def _names_dates(title: str) -> bool:
    return bool(DATE_NAME.search(title) or YEAR_NAME.fullmatch(title))


def _mostly(answers: list[bool]) -> bool:
    return 2 * sum(answers) > len(answers)


def _loose(text: str) -> str:
    return tidy_name(text).casefold()


def _quoted(text: str) -> str:
    return f"“{shortened(text.strip())}”"


def _refusal(cause: str, advice: str) -> SettingsError:
    return SettingsError(f"Nothing was pasted. {cause} {advice}")
