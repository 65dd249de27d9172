"""What to call a map and the things on it."""

from dataclasses import dataclass

from nsom_engine.preparing.survey import Survey
from nsom_gui.common.words import column_nouns, row_nouns


@dataclass(frozen=True)
class MapWords:
    name: str
    """As in "Similar series"."""
    term: str
    members: str
    """What the map groups, in the plural."""
    components: str

    def title(self, view: str) -> str:
        return f"{self.name} ({self.term}): {view}"


def map_words(survey: Survey, of_series: bool) -> MapWords:
    members, components = (column_nouns(survey)[1], row_nouns(survey)[1])[:: 1 if of_series else -1]
    return MapWords(f"Similar {members}", "L-SOM" if of_series else "X-SOM", members, components)
