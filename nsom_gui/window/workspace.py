"""The window's contents once a sheet is open: the set-up, the sheet and the panels around it."""

import json
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QSplitter, QTabWidget

from nsom_engine.support.progress import Update
from nsom_gui.common.widgets import column, framed, label, row
from nsom_gui.document.document import FILLING, Document
from nsom_gui.files.exporting import Exporter
from nsom_gui.panels.cell_panel import CellPanel
from nsom_gui.panels.checks import ChecksPanel
from nsom_gui.panels.clusters import ClustersPanel
from nsom_gui.panels.distributions import DistributionsPanel
from nsom_gui.panels.gaps import GapsPanel
from nsom_gui.panels.maps import MapsPanel
from nsom_gui.panels.model import ModelPanel
from nsom_gui.panels.panel import Panel
from nsom_gui.panels.registry import PANELS, suitable_panels
from nsom_gui.panels.risk import RiskPanel
from nsom_gui.panels.series import SeriesPanel
from nsom_gui.panels.setup import SetupPanel
from nsom_gui.panels.validation import ValidationPanel
from nsom_gui.sheet.pane import SheetPane
from nsom_gui.window.notices import Notices, OutcomeLine

# A quick run would only make the panels flicker.
_MILLISECONDS_BEFORE_WATCHING = 600
_CELL_PANEL_WIDTH = 270
_HEIGHTS = [4500, 5500]
_WIDEST = 100_000


class Panels:
    """Those that show the document. They are made apart, so that no one wait is long."""

    def __init__(self, document: Document) -> None:
        self.cell, self.gaps = CellPanel(document), GapsPanel(document)
        self.series, self.maps = SeriesPanel(document), MapsPanel(document)
        self.validation = ValidationPanel(document)
        self.distributions, self.clusters = DistributionsPanel(document), ClustersPanel(document)
        self.risk, self.model = RiskPanel(document), ModelPanel(document)
        self.checks = ChecksPanel(document)


class Workspace(QSplitter):
    cell_panel_shown = Signal(bool)

    def __init__(self, document: Document, exporter: Exporter, panels: Panels) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._document = document
        self.setup = SetupPanel(document, exporter.export_copy)
        self.notices = Notices(document, partial(self.show_panel, "checks"))
        exporter.exported.connect(self.notices.show_receipt)
        self.sheet = SheetPane(document)
        self.setup.fill_button.clicked.connect(self._give_keys_to_sheet)
        self.outcome = OutcomeLine(document)
        self.cell, self.gaps, self.series = panels.cell, panels.gaps, panels.series
        self.maps, self.validation, self.risk = panels.maps, panels.validation, panels.risk
        self.distributions, self.clusters = panels.distributions, panels.clusters
        self.model, self.checks = panels.model, panels.checks
        self.cell.dismissed.connect(partial(self.show_cell_panel, False))
        self.panels: dict[str, Panel] = {key: getattr(panels, key) for key in PANELS}
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Panels")
        # Narrower than other tabs, so that all fit between the set-up and the Cell panel.
        self.tabs.tabBar().setStyleSheet("QTabBar::tab { padding: 5px 8px; }")
        for key, panel in self.panels.items():
            panel.setAccessibleName(PANELS[key].replace("&", ""))
            self.tabs.addTab(panel, PANELS[key].replace("&", ""))
        self.out_of_date = framed(row(label("Out of date"), margins=(8, 4, 8, 4)), "caution")
        self.tabs.setCornerWidget(self.out_of_date)

        self.stack = QSplitter(Qt.Orientation.Vertical)
        above = column(self.notices, spacing=0)
        above.addWidget(self.sheet, 1)
        self.stack.addWidget(framed(above))
        self.stack.addWidget(self.tabs)
        self.addWidget(self.setup)
        self.addWidget(self.stack)
        self.addWidget(self.cell)
        self.setStretchFactor(1, 1)
        self._cell_width = _CELL_PANEL_WIDTH
        self.reset_layout()
        for splitter in (self, self.stack):
            splitter.setHandleWidth(1)
            splitter.setChildrenCollapsible(False)

        self._panel_to_return_to: int | None = None
        self._watched: Panel | None = None
        self._watching = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_WATCHING)
        self._watching.timeout.connect(self._watch)
        self.tabs.currentChanged.connect(self._stop_steering)
        self.tabs.currentChanged.connect(self._tag_panels)
        document.search_changed.connect(self._on_search)
        document.tasks.advanced.connect(self._on_advanced)
        for signal in document.state_signals:
            signal.connect(self._tag_panels)
            signal.connect(self._offer_panels)
        document.findings.arrived.connect(self._offer_panels)
        document.sheet_changed.connect(self._start_on_first_panel)
        self._has_time: bool | None = None

    def show_panel(self, key: str) -> None:
        self.tabs.setCurrentWidget(self.panels[key])

    def show_cell_panel(self, is_shown: bool) -> None:
        if is_shown == self.cell.isHidden():
            self._cell_width = self._widths()[1]
            self.cell.setVisible(is_shown)
            self.cell_panel_shown.emit(is_shown)

    def layout_state(self) -> str:
        heights = self.stack.sizes() if all(self.stack.sizes()) else _HEIGHTS
        state = {"widths": self._widths(), "heights": heights, "cell": not self.cell.isHidden()}
        return json.dumps(state)

    def restore_layout(self, text: str) -> None:
        """Anything that `layout_state` did not write is ignored."""
        try:
            state = json.loads(text)
            setup, cell, above, below = map(int, (*state["widths"], *state["heights"]))
            shows_cell = bool(state["cell"])
        except (ValueError, TypeError, KeyError, OverflowError):
            return
        if all(0 < size < _WIDEST for size in (setup, cell, above, below)):
            self._lay_out(setup, cell, [above, below], shows_cell)

    def reset_layout(self) -> None:
        self._lay_out(self.setup.minimumWidth(), _CELL_PANEL_WIDTH, _HEIGHTS, True)

    def _give_keys_to_sheet(self) -> None:
        """The button is about to go, and the focus would fall to whatever comes next."""
        self.sheet.view.setFocus()

    def _widths(self) -> tuple[int, int]:
        setup, _, cell = self.sizes()
        return setup or self.setup.minimumWidth(), cell or self._cell_width

    def _lay_out(self, setup: int, cell: int, heights: list[int], shows_cell: bool) -> None:
        # Only the middle stretches, so it takes up whatever the sides leave.
        self.show_cell_panel(True)
        self.setSizes([setup, max(self.width() - setup - cell, 1), cell])
        self.stack.setSizes([_WIDEST * each // sum(heights) // 10 for each in heights])
        self.show_cell_panel(shows_cell)
        self._cell_width = cell

    def _offer_panels(self) -> None:
        if not (shown := suitable_panels(self._document)):
            return
        if list(PANELS)[self.tabs.currentIndex()] not in shown:
            self.tabs.setTabVisible(list(PANELS).index(shown[0]), True)
            self.show_panel(shown[0])
        for place, key in enumerate(PANELS):
            # Qt forgets to lay the tabs out if the last call is one that changes nothing.
            if self.tabs.isTabVisible(place) != (key in shown):
                self.tabs.setTabVisible(place, key in shown)
        count = len(self._document.findings.value or ())
        name = PANELS["checks"].replace("&", "") + f" ({count:,})" * bool(count)
        self.tabs.setTabText(self.tabs.indexOf(self.checks), name)

    def _start_on_first_panel(self) -> None:
        """When a table follows a dated sheet, or the other way round."""
        if self._has_time != self._document.survey.index.has_time:
            self._has_time = self._document.survey.index.has_time
            self.show_panel(suitable_panels(self._document)[0])

    def _tag_panels(self) -> None:
        document = self._document
        shows_fills = self.tabs.currentWidget() not in (self.model, self.checks)
        shows_run = (self.tabs.currentWidget() is self.validation and document.is_searching) or (
            self.tabs.currentWidget() is self.maps and document.tasks.activity == FILLING
        )
        self.out_of_date.setVisible(shows_fills and document.is_out_of_date and not shows_run)

    def _on_search(self) -> None:
        """Shows the curves and the maps grow, then goes back, unless the user chooses a panel."""
        self._tag_panels()
        if self._document.is_searching:
            if self._watched is None:
                self._watched = self.validation
                self._watching.start()
            return
        self._watched = None
        if self._panel_to_return_to is not None:
            self.tabs.setCurrentIndex(self._panel_to_return_to)
        self._stop_steering()

    def _on_advanced(self, update: Update) -> None:
        is_steering = self._panel_to_return_to is not None
        if update.maps and is_steering and self._watched is self.validation:
            self._watched = self.maps
            self._watching.start()

    def _watch(self) -> None:
        is_watching = self.tabs.currentWidget() is self.maps
        if self._document.tasks.activity == FILLING and self._watched and not is_watching:
            before = self._panel_to_return_to
            before = self.tabs.currentIndex() if before is None else before
            self.tabs.setCurrentWidget(self._watched)
            self._panel_to_return_to = before

    def _stop_steering(self) -> None:
        self._watching.stop()
        self._panel_to_return_to = None
