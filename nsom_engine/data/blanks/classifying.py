"""Says what a run will do with each cell: keep it, fill it, or leave it blank for a reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.data.assumptions import Assumption
from nsom_engine.data.blanks.endings import periods_reported
from nsom_engine.data.blanks.finding import Group, find_groups
from nsom_engine.data.blanks.rules import View
from nsom_engine.data.gaps import classify_from_past, classify_panel
from nsom_engine.data.rhythms import Rhythm
from nsom_engine.data.row_index import DAILY, RowIndex
from nsom_engine.data.status import Status
from nsom_engine.settings import Assumed, Quantity, Role, Settings
from nsom_engine.support.arrays import Codes, Integers, Mask

_AS_IF_REPORTED = (Status.BLANK_STRAY_TEXT, Status.BLANK_FORMULA)
"""They show that their series was alive."""


@dataclass(frozen=True)
class Classified:
    """Fields of `Survey`."""

    status: Codes
    holidays: Mask
    stretches: Mask
    rhythms: dict[int, Rhythm]
    explained: tuple[Assumption, ...]
    implied: dict[int, tuple[Integers, Integers]]


def classify(
    view: View,
    index: RowIndex,
    quantities: Sequence[Quantity],
    locks: Codes | None,
    distrusted: Mask,
    settings: Settings,
) -> Classified:
    present, order = view.reported, view.rows
    if locks is not None:
        view = replace(view, reported=present | np.isin(locks, _AS_IF_REPORTED))
    known = ~np.isnan(view.values)
    known = known if view.present is view.reported else known[order]
    usable = np.asarray(known.any(axis=0))
    status = np.full(present.shape, Status.FILLED, dtype=np.uint8)
    is_idle = np.zeros(len(order), bool)
    if index.has_time and len(order):
        status[:] = Status.BLANK_NO_DATE
        status[order], is_idle = _in_time(view.present, usable, index.take(order), settings)
    is_skipped = ((status == Status.BLANK_HOLIDAY) | (status == Status.BLANK_YET_TO_COME)).any(1)
    for j, codes in view.codes.items():
        usable[j] = not np.isnan(codes[order[~is_skipped[order]]]).all()
    _apply_roles(status, view.roles, usable)
    unreported = (status == Status.BLANK_HOLIDAY) | (status == Status.BLANK_YET_TO_COME)
    holidays = np.asarray((unreported & ~present).any(axis=1))

    working = view.take(order[~is_idle]) if is_idle.any() else view
    groups = find_groups(working, index, quantities, settings)
    stretches, rhythms = np.zeros(present.shape, bool), {}
    for group in groups:
        j, left_as = group.rule.column, _left_as(group, settings)
        if group.rhythm and (j in settings.covers or not settings.fills_blanks(j)):
            stretches[group.rows, j], rhythms[j] = True, group.rhythm
        if view.roles[j] in (Role.NUMBER, Role.CATEGORY, Role.LABEL) and left_as is not None:
            status[group.rows, j] = left_as

    if distrusted.any():
        # A distrusted cell stays as it is if there is nothing to estimate it from.
        has_basis = np.zeros(present.shape, bool)
        has_basis[order] = np.logical_or.accumulate(known) if settings.past_only else True
        has_basis[is_skipped] = False
        has_basis &= usable & [role in (Role.NUMBER, Role.CATEGORY) for role in view.roles]
        status[distrusted & present & has_basis] = Status.FILLED_DISTRUSTED
    if locks is not None:
        _apply_locks(status, locks, distrusted)
    status[present & (status != Status.FILLED_DISTRUSTED)] = Status.OBSERVED
    explained = tuple(_assumptions(groups, view, status, settings))
    return Classified(status, holidays, stretches, rhythms, explained, _implied(groups, working))


def _in_time(
    reported: Mask, has_numbers: Mask, index: RowIndex, settings: Settings
) -> tuple[Codes, Mask]:
    """Also the rows that are no periods: holidays, and dates that are yet to come."""
    # Text beside the numbers, such as the weekday, does not make a holiday a working day.
    series = reported & has_numbers
    is_idle = ~np.asarray(series.any(axis=1)) & (index.frequency == DAILY and has_numbers.any())
    days = None if index.dates is None else index.time
    fill_holidays = settings.edges == "all" if settings.holidays is None else settings.holidays
    if settings.past_only:
        return classify_from_past(reported, days, is_idle, settings.edges, fill_holidays), is_idle
    now = periods_reported(series)
    so_far = reported[:now], None if days is None else days[:now], is_idle[:now]
    status = classify_panel(*so_far, settings.edges, fill_holidays)
    if now == len(reported):
        return status, is_idle
    coming = np.full(reported[now:].shape, Status.BLANK_YET_TO_COME, np.uint8)
    coming[:, status[-1] == Status.BLANK_AFTER_END] = Status.BLANK_AFTER_END
    if settings.edges == "all":
        coming[:] = Status.FILLED_AFTER_END
    is_idle[now:] = True
    return np.vstack((status, coming)), is_idle


def _apply_roles(status: Codes, roles: Sequence[Role], usable: Mask) -> None:
    status[:, ~usable] = Status.BLANK_EMPTY_COLUMN
    for j, role in enumerate(roles):
        if role not in (Role.NUMBER, Role.CATEGORY):
            by_choice = role in (Role.USED, Role.IGNORED)
            status[:, j] = Status.BLANK_BY_ROLE if by_choice else Status.BLANK_TEXT_COLUMN


def _left_as(group: Group, settings: Settings) -> Status | None:
    """None if the group's cells are taken as any other blanks of their column."""
    column, status = group.rule.column, group.rule.status
    if group.rhythm and column in settings.covers:
        return None if settings.covers[column] == 1 else Status.BLANK_WITHIN_QUARTER
    if status == Status.BLANK_WIPED_OUT:
        is_filled = settings.edges == "all" or settings.fills_blanks(column)
        return Status.FILLED_AFTER_END if is_filled else status
    if not settings.fills_blanks(column):
        return status
    # From the past only, a cell may still have too little before it to be filled from.
    return None if group.rhythm or settings.past_only else Status.FILLED


def _apply_locks(status: Codes, reasons: Codes, distrusted: Mask) -> None:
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


def _assumptions(
    groups: list[Group], view: View, status: Codes, settings: Settings
) -> Iterator[Assumption]:
    """One for each rule that explains a blank, but not once `covers` or `edges` has settled it."""
    counts: dict[tuple[int, str], int] = {}
    for group in groups:
        j, kind = group.rule.column, group.rule.status
        is_filled_as_an_end = kind == Status.BLANK_WIPED_OUT and settings.edges == "all"
        if is_filled_as_an_end or (group.rhythm and j in settings.covers):
            continue
        is_own = settings.fills_blanks(j) | (status[group.rows, j] == kind)
        count = int(np.count_nonzero(is_own & ~view.reported[group.rows, j]))
        counts[j, group.rule.text] = counts.get((j, group.rule.text), 0) + count
    for (j, text), count in sorted(counts.items()):
        if count:
            yield Assumption(j, Assumed.BLANKS, text, count)


def _implied(groups: list[Group], view: View) -> dict[int, tuple[Integers, Integers]]:
    implied = {}
    blocks = [group for group in groups if group.rule.status == Status.BLANK_SAME_AS_ABOVE]
    for j in {group.rule.column for group in blocks}:
        rows = np.concatenate([group.rows for group in blocks if group.rule.column == j])
        starts = np.sort(view.rows[view.present[:, j]])
        implied[j] = rows, starts[np.searchsorted(starts, rows) - 1]
    return implied
