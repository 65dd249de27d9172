"""The window's contents once a sheet is open: the set-up, the sheet and the panels below it."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter, QTabWidget

from nsom_gui.document import FILLING, Document
from nsom_gui.exporting import Exporter
from nsom_gui.notices import Notices
from nsom_gui.outcome_line import OutcomeLine
from nsom_gui.panel_list import PANELS, suitable_panels
from nsom_gui.panels.checks import ChecksPanel
from nsom_gui.panels.clusters import ClustersPanel
from nsom_gui.panels.distributions import DistributionsPanel
from nsom_gui.panels.maps import MapsPanel
from nsom_gui.panels.model import ModelPanel
from nsom_gui.panels.panel import Panel
from nsom_gui.panels.risk import RiskPanel
from nsom_gui.panels.series import SeriesPanel
from nsom_gui.panels.setup import SetupPanel
from nsom_gui.panels.validation import ValidationPanel
from nsom_gui.sheet.pane import SheetPane
from nsom_gui.widgets import column, framed, label, row

# A quick run would only make the panels flicker.
_MILLISECONDS_BEFORE_WATCHING = 600


class Workspace(QSplitter):
    def __init__(self, document: Document, exporter: Exporter) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._document = document
        self.setup = SetupPanel(document, exporter.export_copy)
        self.notices = Notices(document, partial(self.show_panel, "checks"))
        exporter.exported.connect(self.notices.show_receipt)
        self.sheet = SheetPane(document)
        self.outcome = OutcomeLine(document)
        self.series, self.maps = SeriesPanel(document), MapsPanel(document)
        self.validation = ValidationPanel(document)
        self.distributions, self.clusters = DistributionsPanel(document), ClustersPanel(document)
        self.risk, self.model = RiskPanel(document), ModelPanel(document)
        self.checks = ChecksPanel(document)
        self.panels: dict[str, Panel] = {key: getattr(self, key) for key in PANELS}
        self.tabs = QTabWidget()
        for key, panel in self.panels.items():
            self.tabs.addTab(panel, PANELS[key].replace("&", ""))
        self.out_of_date = framed(row(label("Out of date"), margins=(12, 4, 12, 4)), "caution")
        self.tabs.setCornerWidget(self.out_of_date)

        self.stack = QSplitter(Qt.Orientation.Vertical)
        above = column(self.notices, spacing=0)
        above.addWidget(self.sheet, 1)
        self.stack.addWidget(framed(above))
        self.stack.addWidget(self.tabs)
        self.stack.setSizes([4500, 5500])
        self.addWidget(self.setup)
        self.addWidget(self.stack)
        self.setStretchFactor(1, 1)
        self.setSizes([self.setup.minimumWidth(), 10_000])
        for splitter in (self, self.stack):
            splitter.setHandleWidth(1)
            splitter.setChildrenCollapsible(False)

        self._panel_to_return_to: int | None = None
        self._has_watched = False
        self._watching = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_WATCHING)
        self._watching.timeout.connect(self._watch_search)
        self.tabs.currentChanged.connect(self._stop_steering)
        self.tabs.currentChanged.connect(self._tag_panels)
        document.search_changed.connect(self._on_search)
        for signal in document.state_signals:
            signal.connect(self._tag_panels)
            signal.connect(self._offer_panels)
        document.findings.arrived.connect(self._offer_panels)
        document.sheet_changed.connect(self._start_on_first_panel)
        self._is_panel: bool | None = None

    def show_panel(self, key: str) -> None:
        self.tabs.setCurrentWidget(self.panels[key])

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
        if self._is_panel != self._document.survey.is_panel:
            self._is_panel = self._document.survey.is_panel
            self.show_panel(suitable_panels(self._document)[0])

    def _tag_panels(self) -> None:
        document = self._document
        shows_fills = self.tabs.currentWidget() not in (self.model, self.checks)
        self.out_of_date.setVisible(
            shows_fills and document.is_out_of_date and not document.is_searching
        )

    def _on_search(self) -> None:
        """Shows the curves as they grow, then goes back, unless the user chooses a panel."""
        self._tag_panels()
        if self._document.is_searching:
            if not self._has_watched:
                self._has_watched = True
                self._watching.start()
            return
        self._has_watched = False
        if self._panel_to_return_to is not None:
            self.tabs.setCurrentIndex(self._panel_to_return_to)
        self._stop_steering()

    def _watch_search(self) -> None:
        if self._document.tasks.activity == FILLING:
            before = self.tabs.currentIndex()
            self.tabs.setCurrentWidget(self.validation)
            self._panel_to_return_to = before

    def _stop_steering(self) -> None:
        self._watching.stop()
        self._panel_to_return_to = None
