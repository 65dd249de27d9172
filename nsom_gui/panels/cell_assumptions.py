"""Which of the sheet's assumptions bear on one cell."""

from collections.abc import Iterator

import numpy as np

from nsom_engine.data.assumptions import Assumption
from nsom_engine.data.nav_events import nav_events_of
from nsom_engine.data.relations import Relations
from nsom_engine.data.status import EXPLAINED, Status
from nsom_engine.data.survey import Survey
from nsom_engine.settings import Assumed, Cell
from nsom_engine.support.wording import shortened
from nsom_gui.document.document import Document

_MOST_NAMED, _LONGEST = 3, 200


def bearing_on(document: Document, cell: Cell) -> list[str]:
    survey, overruled = document.survey, document.settings.overruled
    tied = set(_tied_to(survey, cell[1]))
    texts = (
        f"Assumed: {shortened(each.text, _LONGEST)}"
        for each in survey.assumptions
        if each.column == cell[1] or (each.kind == Assumed.RELATION and each.column in tied)
        if (each.column, each.kind) not in overruled and _bears_on(survey, each, cell)
    )
    return list(dict.fromkeys(texts))[:_MOST_NAMED]


def _tied_to(survey: Survey, column: int) -> Iterator[int]:
    """A relation is listed under only one of its columns."""
    for relations in (each for each in survey.structures or () if isinstance(each, Relations)):
        yield from (end for pair in relations.pairs if column in pair for end in pair)
        for system in relations.systems:
            terms = (each.equation.columns.tolist() for each in system.balances)
            yield from (columns[0] for columns in terms if column in columns)


def _bears_on(survey: Survey, assumption: Assumption, cell: Cell) -> bool:
    status = Status(survey.status[cell])
    if assumption.kind == Assumed.BLANKS:
        return status in EXPLAINED
    events = nav_events_of(survey)
    if events and assumption.kind == Assumed.TYPO:
        places = survey.places_in_rows
        apart = np.abs(places[events.hidden.get(cell[1], [])] - places[cell[0]])
        return status.is_filled and bool((apart == 1).any())
    if events and assumption.kind == Assumed.SPLIT and cell in events.splits:
        return True
    return status.is_filled
