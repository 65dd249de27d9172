"""Things to check before filling: a list that leads to the cells, and can set them aside."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from nsom_engine.settings import Cell
from nsom_engine.support.wording import counted
from nsom_gui.common.tables import Figures, FigureTable
from nsom_gui.common.widgets import STRETCH, button, column, label, row, with_tip
from nsom_gui.document.document import Document
from nsom_gui.panels.panel import MARGINS, Panel

if TYPE_CHECKING:
    from nsom_engine.checks import Finding

_NOTHING_FOUND = (
    "Nothing stands out: no likely typing error, percent among decimals, stale run or pair of "
    "near-identical series."
)


class ChecksPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, document.findings.arrived, document.settings_changed)
        self.table = FigureTable()
        self.table.view.horizontalHeader().setStretchLastSection(True)
        self.table.chosen.connect(self._on_chosen)
        self.table.view.clicked.connect(self._go_to_first_cell)
        self._findings: tuple[Finding, ...] = ()
        self._chosen: Finding | None = None
        self._turn = 0
        self.next_cell = button("Next cell", self._go_to_next_cell)
        self.treat = with_tip(
            button("Treat as missing", self._treat),
            "Its cells are left out of the learning, and filled. Your file is not changed.",
        )
        self.treat_alike = button("", self._treat_alike)
        self.restore = button("Use as reported", self._restore)
        self.restore_all = button("", self._restore_all, "link")
        self.detail = label(wrap=True)
        self.detail.setMinimumWidth(1)
        actions_bar = row(self.next_cell, self.treat, self.restore, self.treat_alike, STRETCH)
        actions_bar.addWidget(self.restore_all)
        document.selection_changed.connect(self._follow_selection)
        self.set_content(column(self.table, self.detail, actions_bar, margins=MARGINS))

    def draw(self) -> None:
        document, distrusted = self.document, self.document.settings.distrusted
        findings = document.findings.value or ()
        if findings is not self._findings:
            self._findings, self._chosen = findings, None
            self.table.choose(None)
        if not findings and not distrusted:
            if document.findings.tasks.is_busy:
                self.say("Looking the sheet over…")
            else:
                is_checked = document.findings.value is not None
                self.say(_NOTHING_FOUND if is_checked else "The sheet could not be checked.")
            return
        self.say("")
        states = ["Missing" if self._is_set_aside(each) else "Reported" for each in findings]
        firsts = [document.sheet.display(each.rows[0], each.columns[0]) for each in findings]
        scrolled = self.table.view.verticalScrollBar().value()
        self.table.show_figures(
            "Things to check before filling",
            "Nothing that was reported is changed unless you choose “Treat as missing”.",
            [
                Figures.of("Treated as", "", states),
                Figures.of("Cells", "", [len(each.rows) for each in findings], ","),
                Figures.of("In the sheet", "Its first cell, as it was reported.", firsts),
                Figures.of("What stands out", "", [each.text for each in findings]),
            ],
        )
        self.table.view.verticalScrollBar().setValue(scrolled)
        self.restore_all.setText(f"Use {counted(len(distrusted), 'cell')} as reported again")
        self.restore_all.setVisible(bool(distrusted))
        self._follow_selection()
        self._offer_deeds()

    def _follow_selection(self) -> None:
        """A cell that is chosen elsewhere brings up what was found about it."""
        row, column = self.document.selection.row, self.document.selection.column
        if self.is_behind or not self.isVisible():
            self.refresh()
        elif row is not None and column is not None:
            found = findings_at(self._findings, (row, column))
            if found and self._chosen not in found:
                self._chosen = found[0]
                self.table.choose(self._findings.index(found[0]))
                self._offer_deeds()

    def _is_set_aside(self, finding: Finding) -> bool:
        distrusted = self.document.settings.distrusted
        cells = zip(finding.rows, finding.columns, strict=True)
        return finding.can_be_missing and all(cell in distrusted for cell in cells)

    def _offer_deeds(self) -> None:
        chosen = self._chosen
        is_set_aside = chosen is not None and self._is_set_aside(chosen)
        self.detail.setText(chosen.text if chosen else "Click a line to go to its cells.")
        self.next_cell.setEnabled(chosen is not None and len(chosen.rows) > 1)
        self.treat.setEnabled(chosen is not None and chosen.can_be_missing and not is_set_aside)
        self.restore.setEnabled(is_set_aside)
        alike = self._alike
        self.treat_alike.setText(f"Treat all {len(alike):,} of this kind as missing")
        self.treat_alike.setVisible(len(alike) > 1 and not all(map(self._is_set_aside, alike)))

    @property
    def _alike(self) -> list[Finding]:
        if (chosen := self._chosen) is None or not chosen.can_be_missing:
            return []
        return [each for each in self._findings if each.kind == chosen.kind and each.can_be_missing]

    def _on_chosen(self, position: int) -> None:
        self._chosen = self._findings[position]
        self._offer_deeds()
        self._go_to_first_cell()

    def _go_to_first_cell(self) -> None:
        self._turn = -1
        self._go_to_next_cell()

    def _go_to_next_cell(self) -> None:
        if (finding := self._chosen) is not None and len(finding.rows):
            self._turn = (self._turn + 1) % len(finding.rows)
            first, others = int(finding.columns[self._turn]), set(map(int, finding.columns))
            columns = (first, *sorted(others - {first}))
            self.document.select(columns, int(finding.rows[self._turn]))

    def _treat(self) -> None:
        if self._chosen is not None:
            self.document.distrust(self._chosen.cells)

    def _treat_alike(self) -> None:
        self.document.distrust(cell for each in self._alike for cell in each.cells)

    def _restore(self) -> None:
        if self._chosen is not None:
            self.document.distrust(self._chosen.cells, False)

    def _restore_all(self) -> None:
        self.document.distrust(self.document.settings.distrusted, False)


def findings_at(findings: Iterable[Finding], cell: Cell) -> list[Finding]:
    return [each for each in findings if ((each.rows == cell[0]) & (each.columns == cell[1])).any()]
