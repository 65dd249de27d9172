"""What a run is given: a table, what its file says of its blanks, and ids for its columns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from nsom_engine.data.censoring import Censored, censored_in
from nsom_engine.data.status import Status
from nsom_engine.support.arrays import Codes, Mask
from nsom_engine.support.errors import SettingsError


class Locked(np.ndarray[Any, np.dtype[np.bool_]]):
    """The mask of cells that must not be filled, with the reasons.

    Callers hand it from a sheet to `impute` as one argument. What is computed from it is a plain
    mask, in which every cell counts as stray text.
    """

    reasons: Codes | None = None
    """A `Status`, or 0. An earlier fill has one, though it is not locked."""
    percent: frozenset[int] = frozenset()
    """The columns in which 1.2 stands for 1.2%, which only the file can tell."""
    censored: Mapping[int, Censored] | None = None
    """By column, the stray text that gives a limit, such as <0.5."""

    @classmethod
    def of(
        cls, reasons: Codes, percent: frozenset[int], censored: Mapping[int, Censored] | None = None
    ) -> "Locked":
        locked: Locked = ((reasons > 0) & (reasons != Status.BLANK_EARLIER_FILL.value)).view(cls)
        locked.reasons, locked.percent, locked.censored = reasons, percent, censored
        return locked

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Arrays index it by position. What outlives one reading, as a project does, uses `ids`."""

    frame: pd.DataFrame
    locks: Codes | None = None
    """As `Locked.reasons`; None if there are none."""
    percent: frozenset[int] = frozenset()
    censored: Mapping[int, Censored] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: pd.DataFrame, locked: Mask | None = None) -> "Dataset":
        """A later edit of `frame` does not reach it."""
        if not isinstance(frame, pd.DataFrame):
            kind = type(frame).__name__
            raise SettingsError(f"frame must be a pandas DataFrame; it is a {kind}.")
        locks = locked.reasons if isinstance(locked, Locked) else None
        if locks is None and locked is not None:
            locks = np.asarray(locked, bool) * np.uint8(Status.BLANK_STRAY_TEXT)
        locks = locks if locks is not None and locks.any() else None
        percent = locked.percent if isinstance(locked, Locked) else frozenset()
        censored = locked.censored if isinstance(locked, Locked) else None
        return cls(
            frame.copy(deep=False), locks, percent, {**censored_in(frame), **(censored or {})}
        )

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """Each column's name, numbered if it is repeated."""
        return tuple(distinct([str(name) for name in self.frame.columns]))

    @cached_property
    def positions(self) -> dict[str, int]:
        """By id."""
        return {column: at for at, column in enumerate(self.ids)}

    @cached_property
    def whole_types(self) -> Mask:
        """The columns whose type holds only whole numbers."""
        return np.array([is_whole_type(dtype) for dtype in self.frame.dtypes], dtype=bool)

    def position(self, column: str) -> int:
        if column not in self.positions:
            raise SettingsError(f"The sheet has no column named {column!r}.")
        return self.positions[column]

    def columns_in(self, other: "Dataset") -> dict[int, int]:
        """From a column's position here to its position there. Capitals count only if they must."""
        ids = self.ids, other.ids
        folded = [[column.casefold() for column in each] for each in ids]
        here, there = folded if all(len(set(each)) == len(each) for each in folded) else ids
        places = {column: at for at, column in enumerate(there)}
        return {at: places[column] for at, column in enumerate(here) if column in places}

    def lock_at(self, cell: tuple[int, int]) -> Status | None:
        return Status(self.locks[cell]) if self.locks is not None and self.locks[cell] else None


def is_whole_type(dtype: object) -> bool:
    return types.is_integer_dtype(dtype) or types.is_bool_dtype(dtype)  # type: ignore[arg-type]


def distinct(names: list[str]) -> list[str]:
    """A repeated name gets a number: Fund, Fund (2)."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        unique = name
        while seen[name] > 1 and (unique := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        taken.add(unique)
        result.append(unique)
    return result
