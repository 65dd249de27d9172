"""The whole survey: what each cell is, and then the exact structures among the cells."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from nsom_engine.data.assumptions import Structure
from nsom_engine.data.columns import numbers_in
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.detection_limits import find_detection_limits
from nsom_engine.data.nav_events import find_nav_events
from nsom_engine.data.relations import find_relations
from nsom_engine.data.survey import Survey, survey_cells
from nsom_engine.settings import Role, Settings
from nsom_engine.support.progress import Progress

_FINDERS: tuple[Callable[[Survey, Settings], Iterable[Structure]], ...] = (
    find_relations,
    find_detection_limits,
    find_nav_events,
)
"""Each sees the sheet's own numbers, and what those after it found. Fills obey the first last."""


def survey(dataset: Dataset, settings: Settings, progress: Progress | None = None) -> Survey:
    progress = progress or Progress()
    roles = dict.fromkeys(_measured(dataset), Role.NUMBER) | dict(settings.roles)
    surveyed = survey_cells(dataset, replace(settings, roles=roles), progress)
    return with_structures(surveyed, settings, progress)


def _measured(dataset: Dataset) -> Iterator[int]:
    """The columns of numbers and limits alone, however many are limits."""
    for position, cells in dataset.censored.items():
        if (column := dataset.frame.iloc[:, position]).dtype == object:
            others = column.count() - np.count_nonzero(~np.isnan(numbers_in(column)))
            if others == len(cells.rows):
                yield position


def with_structures(surveyed: Survey, settings: Settings, progress: Progress) -> Survey:
    surveyed = replace(surveyed, structures=())
    for find in reversed(_FINDERS):
        progress.check()
        if new := list(find(surveyed, settings)):
            surveyed = replace(surveyed, structures=(*new, *(surveyed.structures or ())))
    return surveyed
