"""The columns of the Validation panel's two tables."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from nsom_engine.results.evidence import FEWEST_TO_JUDGE, MapErrors, Ranking
from nsom_engine.results.summary import gain_text
from nsom_engine.support.arrays import Floats, Integers
from nsom_gui.common.words import column_nouns
from nsom_gui.model.document import Document
from nsom_gui.panels.figures import Figures


def series_figures(document: Document, ranking: Ranking, columns: Integers) -> list[Figures]:
    """One row for each of `columns`."""

    def write_error(errors: Floats, at: int) -> str:
        return document.unit(int(columns[at])).write_in_column(errors[at])

    names = [document.column_name(each) for each in columns]
    hidden = np.bincount(ranking.columns)[columns].tolist()
    figures = [
        Figures.of(column_nouns(document.survey)[0].capitalize(), "", names),
        Figures.of("Hidden", "How many of its known cells were hidden for the test.", hidden, ","),
    ]
    if ranking.used is not ranking.mean:
        with np.errstate(divide="ignore", invalid="ignore"):
            gains = 1 - (ranking.used.column_errors / ranking.mean.column_errors)[columns]
        gains[np.array(hidden) < FEWEST_TO_JUDGE] = np.nan
        tip = (
            "How far the error is below that of filling with the column’s own mean. "
            f"It is judged only on {FEWEST_TO_JUDGE} hidden cells or more."
        )
        figures.append(Figures("Against mean", tip, gains, lambda at: _gain(gains[at])))
    in_order = {score.title: score for score in (ranking.used, ranking.mean, *ranking.scores)}
    for score in in_order.values():
        errors = score.column_errors[columns]
        tip = f"The typical error of {score.title} on those cells, in the column’s own unit."
        figures.append(Figures(score.title, tip, errors, partial(write_error, errors)))
    return figures


def _gain(gain: float) -> str:
    if np.isnan(gain):
        return "not judged"
    return f"{share} better" if (share := gain_text(gain)) else "no better"


def map_figures(rows: Sequence[MapErrors]) -> list[Figures]:
    grids = [" and ".join(f"{side} × {side}" for side in row.sides) for row in rows]
    stages = {
        "learning": "On the cells that the map was trained on.",
        "validation": "On the hidden cells that chose the map’s size.",
        "test": "On other hidden cells, which chose nothing.",
    }
    return [
        Figures.of("Method", "", [row.title for row in rows]),
        Figures.of("Units", "Each method is at its own best size.", grids),
        *(
            Figures.of(stage.capitalize(), tip, [getattr(row, stage) for row in rows], ".3f")
            for stage, tip in stages.items()
        ),
    ]
