"""The whole survey: what each cell is, and then the exact structures among the cells."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from nsom_engine.data.assumptions import Structure
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.nav_events import find_nav_events
from nsom_engine.data.relations import find_relations
from nsom_engine.data.survey import Survey, survey_cells
from nsom_engine.settings import Settings
from nsom_engine.support.progress import Progress

_FINDERS: tuple[Callable[[Survey, Settings], Iterable[Structure]], ...] = (
    find_relations,
    find_nav_events,
)
"""Each sees the sheet's own numbers. Fills obey the structures of the first one last."""


def survey(dataset: Dataset, settings: Settings, progress: Progress | None = None) -> Survey:
    progress = progress or Progress()
    return with_structures(survey_cells(dataset, settings, progress), settings, progress)


def with_structures(surveyed: Survey, settings: Settings, progress: Progress) -> Survey:
    found: list[Structure] = []
    for find in _FINDERS:
        progress.check()
        found += find(surveyed, settings)
    return replace(surveyed, structures=tuple(found))
