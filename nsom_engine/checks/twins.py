"""Series that are nearly the same, such as two share classes of one fund."""

from collections.abc import Iterator

import numpy as np

from nsom_engine.checks.finding import Finding, Kind
from nsom_engine.checks.subject import Subject
from nsom_engine.preparing.twins import twin_pairs
from nsom_engine.support.wording import listed


def twin_groups(subject: Subject) -> Iterator[Finding]:
    # Series that step once a year move together only because they step on the same day.
    values = subject.values
    steps = 2 * (values[1:] == values[:-1]).sum(axis=0) > (~np.isnan(values)).sum(axis=0)
    columns = np.flatnonzero(subject.measured & ~(steps & subject.survey.is_panel))
    if not (pairs := list(twin_pairs(values[:, columns], subject.navs[columns]))):
        return
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    groups = DisjointSet(range(len(columns)))
    for first, second in pairs:
        groups.merge(first, second)
    for group in groups.subsets():
        if len(group) > 1:
            twins = columns[sorted(group)]
            text = (
                f"{listed(subject.names[twins])} move almost identically: "
                "they may be versions of one series."
            )
            yield subject.about_columns(Kind.TWINS, text, twins)
