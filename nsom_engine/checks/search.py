"""Runs every check."""

import pandas as pd

from nsom_engine.checks.finding import Finding, Kind
from nsom_engine.checks.percents import columns_in_another_unit, percents_within_series
from nsom_engine.checks.stale import scattered_zeros, stale_runs
from nsom_engine.checks.subject import Show, Subject
from nsom_engine.checks.twins import twin_groups
from nsom_engine.checks.typing_errors import impossible_navs, nav_spikes, wild_values
from nsom_engine.preparing.survey import Survey
from nsom_engine.progress import Progress

# A cell goes to the first check that claims it, so the more exact explanations come first.
_CHECKS = (
    impossible_navs,
    nav_spikes,
    percents_within_series,
    wild_values,
    columns_in_another_unit,
    stale_runs,
    scattered_zeros,
    twin_groups,
)


def things_to_check(
    frame: pd.DataFrame, survey: Survey, progress: Progress | None = None, show: Show | None = None
) -> tuple[Finding, ...]:
    """Most serious first: by kind, then by the number of cells."""
    progress = progress or Progress()
    progress.begin("Looking for things to check", until=1)
    subject = Subject.of(frame, survey, show)
    findings: list[Finding] = []
    for check in _CHECKS if subject.measured.any() else ():
        findings.extend(check(subject))
        progress.advance(1 / len(_CHECKS))
    kinds = list(Kind)
    return tuple(sorted(findings, key=lambda found: (kinds.index(found.kind), -len(found.rows))))
