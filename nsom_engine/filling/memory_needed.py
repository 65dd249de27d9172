"""Roughly how much memory a run takes beyond its sheet, from peaks measured on large sheets."""

from nsom_engine.methods import METHODS
from nsom_engine.preparing.survey import Survey
from nsom_engine.settings import NUMERIC_ROLES, Settings
from nsom_engine.support.memory import require_memory

ADVICE = (
    "Close other programs, or fill fewer rows or columns at a time. On the command line, a cluster "
    "method such as kmeans takes a CSV table of any length through in pieces."
)

_PER_CELL, _PER_FILL, _PER_VOTE = 14, 130, 130
_PER_CELL_FROM_PAST, _PER_CELL_ON_MAPS = 110, 40
_PER_LEARNING_CELL, _MOST_LEARNING_CELLS, _MOST_LEARNING_ROWS = 220, 3_500_000, 8000


def bytes_for_run(surveyed: Survey, settings: Settings) -> int:
    width = sum(role in NUMERIC_ROLES for role in surveyed.roles)
    width += sum(min(len(each.values), 25) - 1 for each in surveyed.categories.values())
    cells = len(surveyed.rows) * width
    fills = sum(count for status, count in surveyed.counts.items() if status.is_filled)
    needed = _PER_CELL * cells + _PER_FILL * fills
    if settings.past_only:
        return needed + _PER_CELL_FROM_PAST * cells
    if settings.method == "auto":
        learning = cells if surveyed.is_panel else min(cells, _MOST_LEARNING_ROWS * width)
        return needed + _PER_VOTE * fills + _PER_LEARNING_CELL * min(learning, _MOST_LEARNING_CELLS)
    return needed + _PER_CELL_ON_MAPS * cells * METHODS[settings.method].has_maps


def require_memory_for_run(surveyed: Survey, settings: Settings) -> None:
    require_memory(bytes_for_run(surveyed, settings), "Filling this sheet", ADVICE)
