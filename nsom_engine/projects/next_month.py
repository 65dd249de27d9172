"""Repeats a project's work on a newer file, and compares its fills with what that reports."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nsom_engine.data.columns import plain_value
from nsom_engine.data.status import Status
from nsom_engine.data.survey import filled_cells
from nsom_engine.projects.matching import Match
from nsom_engine.projects.project import Project
from nsom_engine.reading import Ambiguous, Layout, ReadOptions, Sheet, Source, read_source
from nsom_engine.reading.formats.workbooks import Workbook
from nsom_engine.reading.units import shared_unit
from nsom_engine.results.corrections import applicable
from nsom_engine.settings import Settings
from nsom_engine.support.errors import ReadError
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import counted, listed


@dataclass(frozen=True, slots=True)
class Revision:
    row: int
    """With `column`, a position in the new sheet."""
    column: int
    filled: float | str
    """The best estimate, or the value set by hand."""
    reported: float | str
    interval: tuple[float, float] | None
    was_set_by_hand: bool

    @property
    def error(self) -> float | None:
        """The fill less the reported value; None for a category."""
        if isinstance(self.filled, str) or isinstance(self.reported, str):
            return None
        return self.filled - self.reported

    @property
    def is_inside(self) -> bool | None:
        """Whether the interval held the reported value; None if there was none."""
        if self.interval is None or isinstance(self.reported, str):
            return None
        return self.interval[0] <= self.reported <= self.interval[1]


def revisions_in(project: Project, new: Sheet, match: Match) -> Iterator[Revision]:
    if (result := project.result) is None:
        return
    result = project.applied_to(result)
    for before, now in match.columns.items():
        rows = np.flatnonzero(filled_cells(result.status[:, before]) & (match.rows >= 0))
        rows = rows[new.frame.iloc[match.rows[rows], now].notna().to_numpy()]
        if not rows.size:
            continue
        values = zip(
            rows.tolist(),
            result.given.iloc[rows, before].map(plain_value, na_action="ignore"),
            map(plain_value, result.frame.iloc[rows, before]),
            map(plain_value, new.frame.iloc[match.rows[rows], now]),
            strict=True,
        )
        lower, upper = result.intervals(before)
        for row, distrusted, filled, reported in values:
            if filled is not None and reported is not None and reported != distrusted:
                ends = None if np.isnan(lower[row]) else (float(lower[row]), float(upper[row]))
                by_hand = (row, before) in result.corrections
                yield Revision(int(match.rows[row]), now, filled, reported, ends, by_hand)


_OF_THE_DATA = ("day_first", "percent", "missing", "not_missing", "add_absent", "earlier_fills")


@dataclass(frozen=True)
class CarriedOver:
    project: Project
    """Of the new file, not yet filled."""
    notes: tuple[str, ...]
    revisions: tuple[Revision, ...]
    earlier: Project


def carry_over(
    project: Project, source: Source, progress: Progress | None = None, **overrides: Any
) -> CarriedOver:
    """Columns are followed by name and rows by date or label, wherever they have moved.

    `overrides` are fields of `ReadOptions` that the new file needs otherwise.
    """
    old, progress = project.sheet, progress or Progress()
    new, options, notes = _read_alike(project, source, overrides, progress)
    named = old.dataset.columns_in(new.dataset)
    if roles := {named[at]: role for at, role in project.chosen_roles.items() if at in named}:
        options = replace(options, roles={**roles, **options.roles})
        new = read_source(source, options, progress)

    match = Match.of(old, new)
    carried = Project.new(new, options, _settings_for(project, new, named, match))
    surveyed = carried.survey(progress)
    moved = {cell: own for at, own in project.corrections.items() if (cell := match.cell(at))}
    # One whose line is absent now counts again as soon as the user adds the absent lines.
    waiting = {at: own for at, own in moved.items() if new.locks[at] == Status.BLANK_ABSENT}
    answered, carried = carried.settings.covers, carried.without_idle_covers(surveyed)
    if others := [at for at in answered if at not in carried.settings.covers]:
        notes.append(
            f"No longer reporting on the same rhythm: {listed(new.frame.columns[others])}."
        )
    carried = carried.corrected({**applicable(surveyed, moved), **waiting})
    if project.keeps_risk:
        notes.append("The fills are best estimates. A random draw is never carried over.")
    notes += _column_notes(old, new, named) + _edit_notes(project, carried)
    if project.result and not match.columns:
        notes.append(
            f"The rows or their values are not those of {old.name}, so no earlier fill is compared."
        )
    return CarriedOver(carried, tuple(notes), tuple(revisions_in(project, new, match)), project)


def revisions_summary(carried: CarriedOver) -> str:
    revisions, result = carried.revisions, carried.earlier.result
    if not revisions or result is None:
        return "No earlier fill has a reported value in this file."
    verb = "has" if len(revisions) == 1 else "have"
    text = f"{counted(len(revisions), 'earlier fill')} now {verb} a reported value."
    errors = {each: each.error for each in revisions if each.error is not None}
    named = carried.project.sheet.dataset.columns_in(carried.earlier.sheet.dataset)
    ranking = result.evidence.ranking
    columns = sorted({named[each.column] for each in errors})
    if errors and (len(columns) == 1 or (ranking and ranking.one_unit)):
        unit = shared_unit(carried.earlier.sheet, result.survey, columns)
        typical = np.hypot.reduce([0, *errors.values()]) / np.sqrt(len(errors))
        text += f" Typical error {unit.write(float(typical))}."
    if inside := [each.is_inside for each in revisions if each.is_inside is not None]:
        coverage = f"{100 * result.settings.coverage:g}%"
        text += f" The {coverage} range held {sum(inside):,} of {len(inside):,}."
    if right := [each.filled == each.reported for each in revisions if each.error is None]:
        text += f" Categories right: {sum(right):,} of {len(right):,}."
    return text


def _read_alike(
    project: Project, source: Source, overrides: Mapping[str, Any], progress: Progress
) -> tuple[Sheet, ReadOptions, list[str]]:
    """With the earlier choices, unless the file is laid out so differently that they miss it."""
    old, (options, notes) = project.sheet, _options_for(project, source, progress)
    chosen = replace(options, **overrides)
    afresh = ReadOptions(**{name: getattr(options, name) for name in _OF_THE_DATA} | {**overrides})
    attempts = (chosen, notes), (afresh, ["The file is laid out differently, and was read afresh."])
    for attempt, said in attempts if chosen != afresh else ():
        with suppress(ReadError):
            new, options = _read(source, attempt, old.options, progress)
            if old.dataset.columns_in(new.dataset):
                return new, options, said
    return *_read(source, chosen, old.options, progress), notes


def _options_for(
    project: Project, source: Source, progress: Progress
) -> tuple[ReadOptions, list[str]]:
    """The user's choices, but none that would cut off the periods added since."""
    chosen, resolved, notes = project.options, project.sheet.options, []
    options = replace(chosen, roles={}, last_row=None, sheet=None)
    if resolved.layout is Layout.ACROSS:
        options = replace(options, last_column=None)
    if (options.last_row, options.last_column) != (chosen.last_row, chosen.last_column):
        notes.append("The end of the table was found afresh, since a newer file is longer.")
    if options.last_column is not None:
        notes.append(f"Only the first {options.last_column:,} columns were read, as before.")
    if source.format.is_workbook and resolved.sheet is not None:
        if resolved.sheet in Workbook(source, progress).sheet_names:
            options = replace(options, sheet=resolved.sheet)
        else:
            notes.append(f"There is no sheet called {resolved.sheet}, so another was read.")
    return options, notes


def _read(
    source: Source, options: ReadOptions, earlier: ReadOptions, progress: Progress
) -> tuple[Sheet, ReadOptions]:
    """What the new file leaves open, such as the order of day and month, the earlier settles."""
    try:
        return read_source(source, options, progress), options
    except Ambiguous as question:
        answer = getattr(earlier, question.option)
        if answer is None or answer == getattr(options, question.option):
            raise
        return _read(source, replace(options, **{question.option: answer}), earlier, progress)


def _settings_for(project: Project, new: Sheet, named: dict[int, int], match: Match) -> Settings:
    """A cell is still treated as missing only if its value has not been put right."""
    cells = {
        before: now
        for before in project.settings.distrusted
        if (now := match.cell(before))
        if plain_value(project.sheet.frame.iat[before]) == plain_value(new.frame.iat[now])
    }
    return replace(project.settings.moved(named, cells), roles={}, percent=frozenset())


def _column_notes(old: Sheet, new: Sheet, named: dict[int, int]) -> list[str]:
    gone = old.frame.columns.delete(list(named))
    added = new.frame.columns.delete(list(named.values()))
    changes = {"New columns": added, "Columns that are no longer there": gone}
    return [f"{words}: {listed(names)}." for words, names in changes.items() if len(names)]


def _edit_notes(earlier: Project, carried: Project) -> list[str]:
    edits = {
        "Fills set by hand or rejected": (earlier.corrections, carried.corrections),
        "Cells treated as missing": (earlier.settings.distrusted, carried.settings.distrusted),
    }
    return [
        f"{words}: {len(now):,} of {len(before):,} kept."
        + " The others have a new value, or were not found." * (len(now) < len(before))
        for words, (before, now) in edits.items()
        if before
    ]
