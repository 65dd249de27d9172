"""A run's outcome in sentences, the same in the window and on the command line."""

from collections.abc import Callable

import numpy as np

from nsom_engine.data.status import EDGE_BLANKS, NOT_EMPTY, Status
from nsom_engine.results.completion import Completion
from nsom_engine.results.evidence import FEWEST_TO_JUDGE, Ranking, Score
from nsom_engine.support.wording import counted, plain_number

NumberFormat = Callable[[float], str]
"""Writes an error in the sheet's unit, for example with a percent sign."""


def error_text(ranking: Ranking, score: Score, in_unit: NumberFormat = plain_number) -> str:
    return in_unit(score.error) if ranking.one_unit else f"{score.scaled_error:.3g} SD"


def headline(completion: Completion, in_unit: NumberFormat = plain_number) -> str:
    counts = completion.counts
    by_hand = counts.get(Status.FILLED_BY_HAND, 0)
    filled = sum(count for status, count in counts.items() if status.is_filled) - by_hand
    own = f" {counted(by_hand, 'cell')} set by hand." if by_hand else ""
    if not filled:
        blank = bool(blank_lines(counts))
        return f"No cell was filled.{own}" if blank or own else "Nothing is missing."
    late = counts.get(Status.FILLED_LATE)
    text = f"Filled {counted(filled, 'cell')}" + (f" ({late:,} assumed late)." if late else ".")
    text += own
    if (ranking := completion.evidence.ranking) is None:
        return text
    text += f" Typical error {error_text(ranking, ranking.used, in_unit)}"
    if ranking.used is ranking.mean:
        return text + "."
    gain = f"{share} below" if (share := gain_text(ranking.gain)) else "no better than"
    return f"{text}, {gain} filling with each column’s mean."


def column_verdict(completion: Completion, column: int, in_unit: NumberFormat) -> str:
    """How well one column tested. Empty if none of its cells was hidden."""
    ranking = completion.evidence.ranking
    if ranking is not None and column in ranking.categories_right:
        return f"Right on {ranking.categories_right[column]:.0%} of its hidden cells"
    if ranking is None or np.isnan(error := float(ranking.used.column_errors[column])):
        return ""
    hidden = int(np.count_nonzero(ranking.columns == column))
    cells = counted(hidden, "hidden cell")
    if hidden < FEWEST_TO_JUDGE:
        return f"Tested on {cells}, too few to judge by"
    text = "Typical error" if completion.draw_seed is None else "Best estimate’s typical error"
    text += f" {in_unit(error)} on {cells}"
    if ranking.used is ranking.mean:
        return text
    mean_error = float(ranking.mean.column_errors[column])
    gain = gain_text(1 - error / mean_error if mean_error > 0 else 0)
    return f"{text}, {f'{gain} below' if gain else 'no better than'} filling with its mean"


def gain_text(gain: float) -> str:
    """Empty if there is no gain to speak of."""
    if gain >= 0.995:
        return "over 99%"
    return f"{gain:.0%}" if gain >= 0.005 else ""


def edge_blanks(counts: dict[Status, int]) -> int:
    """How many cells stay blank because they are before a series starts or after it ends."""
    return sum(counts.get(status, 0) for status in EDGE_BLANKS)


def blank_lines(counts: dict[Status, int]) -> list[str]:
    return [
        f"{counted(count, 'cell')} {'kept' if status in NOT_EMPTY else 'left blank'}: "
        f"{status.reason}."
        for status, count in counts.items()
        if status.is_blank and status != Status.BLANK_NO_PLACE
    ]
