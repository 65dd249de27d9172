"""The command that saves a report. Light to import: the rest loads when it is first used."""

from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from nsom_engine.reading.file_names import stem_of
from nsom_engine.support.progress import Progress
from nsom_gui.common.loading import load_libraries
from nsom_gui.common.messages import choose_place
from nsom_gui.common.preferences import Preferences
from nsom_gui.document.document import EXPORTING, Document
from nsom_gui.report.main_thread import Errands

_KINDS = {".pdf": "PDF document", ".html": "Web page, in one file"}
_ABOUT = "Save what was missing, what was done and how well it tested, as a PDF or a web page."
_MAP_MEASURES = "nsom_engine.som.nesting"
_FAILED = "The report could not be saved"


class Reporter(QObject):
    written = Signal(object)
    """The report's `Path`."""

    def __init__(self, window: QWidget, document: Document, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._document, self._preferences = window, document, preferences
        self._errands = Errands(self)
        self.action = QAction("Save a repor&t…", self)
        self.action.setIconText("Report")
        self.action.setShortcut(QKeySequence("Ctrl+R"))
        self.action.triggered.connect(self._choose_place)
        for signal in document.state_signals:
            signal.connect(self._enable)
        self._enable()

    def save(self, path: Path) -> None:
        """A PDF, unless the name ends in .html."""
        from nsom_gui.report.subject import Subject

        document = self._document
        if not self._can_report:
            return
        self._preferences.remember("report", path.suffix.lower())
        subject, errands = Subject.of(document), self._errands

        def work(progress: Progress) -> Path:
            load_libraries(progress, _MAP_MEASURES)
            # It uses Qt, so it is imported on the window's thread.
            making = errands.run(partial(import_module, "nsom_gui.report.making"), progress)
            making.write_report(subject, path, errands, progress)
            return path

        document.tasks.start(
            EXPORTING, work, self.written.emit, partial(document.failed.emit, _FAILED)
        )

    @property
    def _can_report(self) -> bool:
        return self._document.can_export and self._document.current is not None

    def _enable(self) -> None:
        self.action.setEnabled(self._can_report)
        self.action.setToolTip(_ABOUT if self._can_report else "Fill the gaps first.")

    def _choose_place(self) -> None:
        sheet, last = self._document.sheet, self._preferences.text("report")
        folder = sheet.path.parent if sheet.path else self._preferences.folder
        stem = stem_of(sheet.name)
        path = folder / f"{stem}.report{last if last in _KINDS else '.pdf'}"
        choose_place(self._window, "Save a report", path, _KINDS, self.save)
