"""One of the two maps, with what ties it to the sheet: its members, their names, the selection."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.results.completion import filled_cells
from nsom_engine.results.evidence import MapEvidence
from nsom_engine.settings import Role
from nsom_engine.support.arrays import Integers, Mask
from nsom_engine.support.wording import counted
from nsom_gui.common.plain_text import shortened
from nsom_gui.common.words import column_nouns, row_nouns
from nsom_gui.model.document import Document
from nsom_gui.panels.panel import chosen_rows

_MOST_MEMBERS_NAMED = 12
_MOST_CATEGORIES = 5


@dataclass(frozen=True, eq=False)
class MapSide:
    document: Document
    map: MapEvidence
    of_series: bool

    @property
    def nouns(self) -> tuple[str, str]:
        """For its members."""
        return (column_nouns if self.of_series else row_nouns)(self.document.survey)

    @property
    def chosen(self) -> tuple[int, ...]:
        """The selected series, or the selected dates; the current one first."""
        selection = self.document.selection
        if self.of_series:
            return selection.columns
        return tuple(sorted(chosen_rows(selection), key=lambda row: row != selection.row))

    def name(self, member: int) -> str:
        contents = self.document.contents
        return shortened(contents.name(member) if self.of_series else contents.row_name(member))

    def component_name(self, place: int) -> str:
        other = MapSide(self.document, self.map, not self.of_series)
        return other.name(int(self.map.components[place]))

    def unit_at(self, x: float, y: float) -> int:
        across, up = np.clip(np.round([x, y]), 0, self.map.side - 1)
        return int(up * self.map.side + across)

    def units_of(self, members: tuple[int, ...]) -> Integers:
        units = self.map.best_units[np.isin(self.map.samples, members)]
        return np.unique(units[units >= 0])

    def members(self, unit: int) -> tuple[int, ...]:
        # A column of categories is on the map once for each of its values.
        return tuple(dict.fromkeys(self.map.samples[self.map.best_units == unit].tolist()))

    def select(self, unit: int) -> None:
        """Choosing the same unit again moves on to its next member."""
        selection, members = self.document.selection, self.members(unit)
        if not members:
            return
        is_again = set(self.chosen) == set(members)
        first = members[(members.index(self.chosen[0]) + 1) % len(members) if is_again else 0]
        if self.of_series:
            columns = first, *(each for each in members if each != first)
            self.document.select(columns, selection.row, selection.rows)
        else:
            self.document.select(selection.columns, first, members if len(members) > 1 else ())

    def describe(self, x: float, y: float) -> str:
        members = self.members(self.unit_at(x, y))
        if not members:
            return f"No {self.nouns[0]} is in this unit."
        names = [self.name(each) for each in members[:_MOST_MEMBERS_NAMED]]
        if more := len(members) - len(names):
            names.append(f"and {more:,} more")
        return "\n".join((f"{counted(len(members), *self.nouns)} in this unit:", *names))

    def groups(self) -> dict[str, Mask]:
        """Rows by the selected column's category, if it has them. Otherwise by having fills."""
        document, result, samples = self.document, self.document.completion, self.map.samples
        at = document.selection.column
        assert result is not None
        if not self.of_series and at is not None and document.survey.roles[at] == Role.CATEGORY:
            values, name = document.sheet.frame.iloc[samples, at], document.column_name(at)
            masks = {
                f"{shortened(name)}: {shortened(str(value), 24)}": values.isin([value]).to_numpy()
                for value in values.value_counts().index[:_MOST_CATEGORIES]
            }
            others = ~np.any([np.zeros(len(values), bool), *masks.values()], axis=0)
            return {**masks, "Other or missing": others}
        filled = filled_cells(result.status)
        has_fills = np.asarray(filled.any(axis=0 if self.of_series else 1))[samples]
        return {"No fills": ~has_fills, "With fills": has_fills}
