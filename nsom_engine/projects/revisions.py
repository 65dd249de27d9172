"""Earlier fills that a newer sheet reports: the one test that no validation can replace."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nsom_engine.preparing.columns import plain_value
from nsom_engine.projects.matching import Match
from nsom_engine.projects.project import Project
from nsom_engine.reading import Sheet
from nsom_engine.results.completion import filled_cells
from nsom_engine.results.corrections import applicable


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
    result = result.corrected(applicable(result.survey, project.corrections))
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
