"""A run's outcome in sentences, the same in the window and on the command line."""

from collections.abc import Callable

import numpy as np

from nsom_engine.data.status import EDGE_BLANKS, EXPLAINED, NOT_EMPTY, Status
from nsom_engine.results.completion import Completion
from nsom_engine.results.evidence import FEWEST_TO_JUDGE, SIMPLE_FILLS, Ranking, Score
from nsom_engine.support.wording import counted, plain_number

NumberFormat = Callable[[float], str]
"""Writes an error in the sheet's unit, for example with a percent sign."""
_LEAST_GAIN = 0.03
"""Hidden cells are too few to tell a smaller one from luck."""


def error_text(ranking: Ranking, score: Score, in_unit: NumberFormat = plain_number) -> str:
    return in_unit(score.error) if ranking.one_unit else f"{score.scaled_error:.3g} SD"


def headline(completion: Completion, in_unit: NumberFormat = plain_number) -> str:
    counts = completion.counts
    by_hand = counts.get(Status.FILLED_BY_HAND, 0)
    filled = sum(count for status, count in counts.items() if status.is_filled) - by_hand
    own = f" {counted(by_hand, 'cell')} set by hand." if by_hand else ""
    if not filled:
        blank = bool(blank_lines({s: count for s, count in counts.items() if s not in EXPLAINED}))
        return f"No cell was filled.{own}" if blank or own else "Nothing is missing."
    late = counts.get(Status.FILLED_LATE)
    text = f"Filled {counted(filled, 'cell')}" + (f" ({late:,} assumed late)." if late else ".")
    text += own
    parts = text, _on_numbers(completion, in_unit), _on_categories(completion)
    return " ".join(filter(None, parts))


def rival_text(rival: str, whose: str = "each column’s") -> str:
    """Such as "each column’s median" or "a straight line"."""
    return SIMPLE_FILLS[rival].format(whose=whose)


def _on_numbers(completion: Completion, in_unit: NumberFormat) -> str:
    ranking, surveyed = completion.evidence.ranking, completion.survey
    if ranking is None or np.isin(surveyed.filled.columns, list(surveyed.categories)).all():
        return ""
    text = f"Typical error {error_text(ranking, ranking.used, in_unit)}"
    if ranking.used is ranking.mean:
        return text + "."
    gain = f"{gain_text(ranking.gain)} below" if ranking.gain >= _LEAST_GAIN else "no better than"
    return f"{text}, {gain} filling with {rival_text(ranking.rival.id)}."


def _on_categories(completion: Completion) -> str:
    """Each column counts by its fills."""
    shares, filled = completion.category_shares, completion.survey.filled
    fills = [np.count_nonzero(filled.columns == column) for column in shares]
    if not any(fills):
        return ""
    right, commonest = np.average(list(shares.values()), axis=0, weights=fills)
    text = f"Categories were right {right:.0%} of the time"
    if right - commonest <= _LEAST_GAIN * (1 - commonest):
        return f"{text}, no better than guessing the commonest."
    return f"{text}, against {commonest:.0%} for the commonest."


def column_verdict(completion: Completion, column: int, in_unit: NumberFormat) -> str:
    """How well one column tested. Empty if none of its cells was hidden."""
    ranking = completion.evidence.ranking
    if column in completion.category_shares:
        right, commonest = completion.category_shares[column]
        return (
            f"Right on {right:.0%} of its hidden cells, against {commonest:.0%} for its commonest"
        )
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
    rival = ranking.column_rival(column)
    theirs = float(rival.column_errors[column])
    gain = gain_text(1 - error / theirs if theirs > 0 else 0)
    than = f"{gain} below" if gain else "no better than"
    return f"{text}, {than} filling with {rival_text(rival.id, 'its')}"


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
