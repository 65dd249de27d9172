"""How well one column can be filled, in words."""

from collections.abc import Iterable

import numpy as np

from nsom_engine.checks.finding import Finding
from nsom_engine.results.corrections import Cell
from nsom_engine.results.evidence import FEWEST_TO_JUDGE
from nsom_engine.results.summary import gain_text
from nsom_engine.support.wording import counted
from nsom_gui.document.document import Document


def column_verdict(document: Document, column: int) -> str:
    """Empty if none of the column's cells was hidden for the test."""
    ranking = document.evidence.ranking if document.evidence else None
    if ranking is not None and column in ranking.categories_right:
        return f"Right on {ranking.categories_right[column]:.0%} of its hidden cells"
    if ranking is None or np.isnan(error := float(ranking.used.column_errors[column])):
        return ""
    hidden = int(np.count_nonzero(ranking.columns == column))
    cells = counted(hidden, "hidden cell")
    if hidden < FEWEST_TO_JUDGE:
        return f"Tested on {cells}, too few to judge by"
    is_drawn = document.completion is not None and document.completion.draw_seed is not None
    text = "Best estimate’s typical error" if is_drawn else "Typical error"
    text += f" {document.unit(column).write(error)} on {cells}"
    if ranking.used is ranking.mean:
        return text
    mean_error = float(ranking.mean.column_errors[column])
    gain = gain_text(1 - error / mean_error if mean_error > 0 else 0)
    return f"{text}, {f'{gain} below' if gain else 'no better than'} filling with its mean"


def findings_at(findings: Iterable[Finding], cell: Cell) -> list[Finding]:
    return [each for each in findings if ((each.rows == cell[0]) & (each.columns == cell[1])).any()]


def fills_name(document: Document) -> str:
    """For a legend."""
    if document.is_out_of_date:
        return "Filled (out of date)"
    is_drawn = document.completion is not None and document.completion.draw_seed is not None
    return "Filled (a random draw)" if is_drawn else "Filled"
