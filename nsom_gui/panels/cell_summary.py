"""What there is to say of one cell at once, before the evidence has been gathered."""

from dataclasses import dataclass, replace

import numpy as np

from nsom_engine.captions import gap_kinds
from nsom_engine.data.nav_events import in_unit_of
from nsom_engine.data.status import EXPLAINED, Status
from nsom_engine.registry import METHODS
from nsom_engine.report.wording import added_estimates, period_of
from nsom_engine.results.completion import Completion
from nsom_engine.settings import Cell
from nsom_engine.support.wording import shortened
from nsom_gui.document.document import Document
from nsom_gui.document.marks import Mark
from nsom_gui.panels.cell_assumptions import bearing_on
from nsom_gui.panels.checks import findings_at
from nsom_gui.panels.panel import verdict_on

_BY_ROLE = "Set the column to “Numbers to fill”, from its heading or in the set-up."
_OVERRULE = "Tick its line under “Not taken for gaps” in the set-up."
_EARLIER_SETTINGS = "This fill was made under earlier settings. Fill the gaps again to renew it."
_REMEDIES = {
    **dict.fromkeys(EXPLAINED, _OVERRULE),
    Status.BLANK_YET_TO_COME: "Tick “{edges}” in the set-up. That is a forecast.",
    Status.BLANK_LATE: "Tick “{late}” in the set-up.",
    Status.BLANK_BEFORE_START: "Tick “{edges}” in the set-up. That invents history.",
    Status.BLANK_AFTER_END: "Tick “{edges}” in the set-up. That invents history.",
    Status.BLANK_SILENT: "Tick “{edges}” in the set-up.",
    Status.BLANK_HOLIDAY: "Tick “Possible holidays” in the set-up.",
    Status.BLANK_EMPTY_COLUMN: "Add some of this column’s values to the file, or use your own.",
    Status.BLANK_TEXT_COLUMN: "Set the column to “Category”, if its values repeat.",
    Status.BLANK_BY_ROLE: _BY_ROLE,
    Status.BLANK_NO_DATE: "Give the row a date in the file, and open it again.",
    Status.BLANK_QUARTERLY: "Say what a figure covers, above the sheet or in the set-up.",
    Status.BLANK_WITHIN_QUARTER: "A fill adds a column of {estimates} beside this one.",
    Status.BLANK_SHORT_HISTORY: "Fill from the whole sheet, and not from the past only.",
    Status.BLANK_ABSENT: "Add the absent lines, above the sheet or under Reading options.",
    Status.BLANK_NO_PLACE: "Give this series a line for the date in the file.",
}
_KINDS_OF_FILL = {
    Status.FILLED_LATE: "The series may only be late, so its report could still arrive.",
    Status.FILLED_BEFORE_START: "This is before the series starts, so it is invented history.",
    Status.FILLED_AFTER_END: "This is after the series ends, so it is invented history.",
    Status.FILLED_HOLIDAY: "Nothing was reported on this date, which may be a holiday.",
}


@dataclass(frozen=True)
class CellSummary:
    headline: str
    state: str
    sentences: tuple[str, ...] = ()
    value: object = None
    """What the cell holds, in the frame's unit."""
    estimate: object = None
    """The current run's best estimate; None if it made none here."""
    interval: tuple[float, float] | None = None
    """Only where the cell holds the run's own fill."""
    is_faded: bool = False
    """The headline is no value to rely on."""

    def adding(self, *sentences: str) -> "CellSummary":
        return replace(self, sentences=(*self.sentences, *filter(None, sentences)))


def summary_of(document: Document, cell: Cell) -> CellSummary:
    status, best = Status(document.survey.status[cell]), document.results.best
    has_fill = status.is_filled and best is not None and Status(best.status[cell]).is_filled
    estimate = best.frame.iat[cell] if best and has_fill and document.current else None
    if cell in document.contents.own:
        story = _corrected(document, cell, estimate)
    elif status == Status.OBSERVED:
        story = _reported(document, cell)
    elif document.contents.mark(*cell) == Mark.EARLIER:
        story = _earlier(document, cell, status)
    elif status.is_blank:
        story = _blank(document, cell, status)
    elif has_fill and document.completion is not None:
        story = _filled(document, document.completion, cell, estimate)
    else:
        story = CellSummary(
            "Missing", "Not filled yet", ("“Fill gaps” will fill it.",), is_faded=True
        )
    if status.is_filled and document.sheet.locks[cell] and story.headline != _shown(document, cell):
        story = story.adding(f"The file has {_shown(document, cell)}, an earlier fill.")
    if status == Status.FILLED_DISTRUSTED:
        story = story.adding(f"The file has {_shown(document, cell)}, which you treat as missing.")
    elif cell not in document.contents.own:
        story = story.adding(_KINDS_OF_FILL.get(status, ""))
    return _with_added_estimate(document, cell, story).adding(*bearing_on(document, cell))


def _shown(document: Document, cell: Cell, value: object = None) -> str:
    return shortened(document.sheet.display(*cell, value), 60)


def _reported(document: Document, cell: Cell) -> CellSummary:
    value = document.survey.values[cell]
    story = CellSummary(_shown(document, cell), "As reported", value=value)
    doubts = findings_at(document.findings.value or (), cell)
    story = story.adding(f"Worth a check: {shortened(doubts[0].text, 240)}" if doubts else "")
    ranking = document.current.evidence.ranking if document.current else None
    if ranking is not None:
        for at in np.flatnonzero((ranking.rows == cell[0]) & (ranking.columns == cell[1]))[:1]:
            estimate = in_unit_of(document.survey, cell, ranking.used.estimates[at])
            guess = _shown(document, cell, estimate)
            story = story.adding(f"It was hidden for the test, and estimated as {guess}.")
    return story if story.sentences else story.adding("NSOM never changes a reported value.")


def _earlier(document: Document, cell: Cell, status: Status) -> CellSummary:
    if status == Status.BLANK_EARLIER_BY_HAND:
        why = "It was set by hand in an earlier export, so it is kept unless you type another."
    elif status.is_filled:
        why = "“Fill gaps” will fill it again."
    else:
        why = "These settings do not fill such a cell, so it is kept."
    always = "It is not learnt from, and stays in the list of fills."
    return CellSummary(_shown(document, cell), "Earlier fill", (why, always))


def _blank(document: Document, cell: Cell, status: Status) -> CellSummary:
    if status == Status.BLANK_FORMULA:
        why = "Its result depends on the table’s own cells or on a gap, so it is not learnt from."
        return CellSummary(
            _shown(document, cell) or "Blank", "Formula", (why, "It stays a formula.")
        )
    if status == Status.BLANK_STRAY_TEXT:
        why = "Text among numbers is kept as written, and never overwritten."
        remedy = "To fill it, clear the cell in the file, or name the text as a missing value "
        return CellSummary(
            _shown(document, cell), "Stray text", (why, remedy + "under Reading options.")
        )
    kinds = gap_kinds(document.settings.past_only)
    remedy = _REMEDIES[status].format(
        late=kinds["late"].caption,
        edges=kinds["edges"].caption,
        estimates=added_estimates(document.survey),
    )
    if status != Status.BLANK_WITHIN_QUARTER:
        remedy = f"To fill it, {remedy[0].lower()}{remedy[1:]}"
    story = CellSummary("Blank", "Left blank on purpose", is_faded=True)
    return story.adding(f"Why: {status.reason}.", remedy)


def _filled(document: Document, result: Completion, cell: Cell, estimate: object) -> CellSummary:
    value = result.uncorrected.frame.iat[cell]
    headline = _shown(document, cell, value)
    if document.is_out_of_date:
        return CellSummary(headline, "Out of date", (_EARLIER_SETTINGS,), is_faded=True)
    lower, upper = (float(ends[cell[0]]) for ends in result.intervals(cell[1]))
    interval = (lower, upper) if np.isfinite([lower, upper]).all() else None
    method = METHODS[result.settings.method]
    story = CellSummary(headline, f"Filled by {method.title}", (), value, estimate, interval)
    if result.draw_seed is not None:
        best = _shown(document, cell, estimate)
        story = replace(story, state="Filled with a random draw")
        story = story.adding(f"A draw keeps the risk realistic. The best estimate is {best}.")
    verdict = verdict_on(document, cell[1])
    return story.adding(
        "" if method.uses_other_columns else method.description, verdict and f"{verdict}."
    )


def _corrected(document: Document, cell: Cell, estimate: object) -> CellSummary:
    own = document.corrections[cell]
    theirs = "" if estimate is None else f"NSOM’s estimate is {_shown(document, cell, estimate)}."
    if own is None:
        story = CellSummary("Blank", "You rejected the fill", estimate=estimate, is_faded=True)
        return story.adding("It stays blank in exports, and through new runs.", theirs)
    story = CellSummary(document.contents.text(*cell), "Set by hand", value=own, estimate=estimate)
    return story.adding("It is kept through new runs, and informs no other fill.", theirs)


def _with_added_estimate(document: Document, cell: Cell, story: CellSummary) -> CellSummary:
    """A slower series and the column that was added beside it are selected as one."""
    contents = document.contents
    added = next((at for at, reporter in contents.added.items() if reporter == cell[1]), None)
    if added is None or not (text := contents.text(cell[0], added)):
        return story
    if contents.status[cell] != Status.BLANK_WITHIN_QUARTER:
        return story.adding(f"In the added column: {contents.explanation(cell[0], added)}.")
    if document.is_out_of_date:
        return CellSummary(text, "Out of date", (_EARLIER_SETTINGS,), is_faded=True)
    period = period_of(document.survey)
    why = (
        f"The {period}s make up the figure that covers them.",
        f"The series’ own cell stays blank, since that figure covers this {period}.",
    )
    return CellSummary(text, "Estimated, in the added column", why)
