"""Things to check before filling. Nothing here changes a cell."""

from dataclasses import replace

import pandas as pd

from nsom_engine.checks.cells import (
    impossible_navs,
    nav_spikes,
    outlying_values,
    scattered_zeros,
    stale_runs,
)
from nsom_engine.checks.finding import CheckedSheet, Finding, Kind, Show
from nsom_engine.checks.series import columns_in_another_unit, percents_within_series, twin_groups
from nsom_engine.data.structures import survey as surveyed
from nsom_engine.data.survey import Survey
from nsom_engine.settings import Settings
from nsom_engine.support.progress import Progress

# A cell goes to the first check that claims it, so the more exact explanations come first.
_CHECKS = (
    impossible_navs,
    nav_spikes,
    percents_within_series,
    outlying_values,
    columns_in_another_unit,
    stale_runs,
    scattered_zeros,
    twin_groups,
)

__all__ = ["Finding", "Kind", "in_reported", "things_to_check"]


def things_to_check(
    frame: pd.DataFrame, survey: Survey, progress: Progress | None = None, show: Show | None = None
) -> tuple[Finding, ...]:
    """Most serious first: by kind, then by the number of cells."""
    progress = progress or Progress()
    progress.begin("Looking for things to check", until=1)
    checked = CheckedSheet.of(frame, survey, show)
    findings: list[Finding] = []
    for check in _CHECKS if checked.measured.any() else ():
        findings.extend(check(checked))
        progress.advance(1 / len(_CHECKS))
    kinds = list(Kind)
    return tuple(sorted(findings, key=lambda found: (kinds.index(found.kind), -len(found.rows))))


def in_reported(
    survey: Survey, settings: Settings, progress: Progress, show: Show
) -> tuple[Finding, ...]:
    """With no cell treated as missing, so that a finding stays listed once it is dealt with."""
    if settings.distrusted:
        survey = surveyed(survey.dataset, replace(settings, distrusted=frozenset()))
    return things_to_check(survey.dataset.frame, survey, progress, show)
