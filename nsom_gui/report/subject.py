"""What a report is about. It is taken at one moment, since the user may work on meanwhile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nsom_engine.checks import Finding
from nsom_engine.data.survey import Survey
from nsom_engine.reading import Sheet
from nsom_engine.reading.units import Unit, shared_unit
from nsom_engine.results.completion import Completion
from nsom_gui.common.plain_text import shortened
from nsom_gui.document.contents import Contents
from nsom_gui.document.document import Document
from nsom_gui.document.origin import Opened
from nsom_gui.panels.verdicts import column_verdict, fills_name

MOST_SERIES_LISTED = 30


@dataclass(frozen=True, eq=False)
class Subject:
    opened: Opened
    result: Completion
    numeric_columns: Sequence[int]
    verdicts: dict[int, str]
    """How well they tested, for the columns with the most fills, in that order."""
    fills_name: str
    findings: tuple[Finding, ...] | None
    """None if the window has not finished looking."""

    @classmethod
    def of(cls, document: Document) -> "Subject":
        result = document.current
        assert result is not None
        counts = np.diff(result.survey.filled.starts)
        most = np.argsort(-counts, kind="stable")[:MOST_SERIES_LISTED].tolist()
        verdicts = {each: column_verdict(document, each) for each in most if counts[each]}
        numeric, findings = document.numeric_columns, document.findings.value
        return cls(document.opened, result, numeric, verdicts, fills_name(document), findings)

    @property
    def sheet(self) -> Sheet:
        return self.opened.sheet

    @property
    def survey(self) -> Survey:
        return self.result.survey

    @property
    def title(self) -> str:
        return f"Report on the gaps in {self.sheet.name}"

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.sheet, self.survey, self.result)

    def name(self, column: int, most: int = 60) -> str:
        return shortened(self.contents.name(column), most)

    def unit(self, *columns: int) -> Unit:
        return shared_unit(self.sheet, self.survey, columns or self.numeric_columns)
