"""Applies a project's options and settings to a new file, and shows how its fills turned out."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nsom_engine import projects, reading
from nsom_engine.projects.project import Project
from nsom_engine.reading.options import Ambiguous, ReadOptions
from nsom_engine.support.errors import ReadError
from nsom_engine.support.progress import Progress
from nsom_gui.common.loading import load_projects
from nsom_gui.common.messages import ask
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.document.document import Document
from nsom_gui.document.origin import Opened, answers_to, read_project
from nsom_gui.document.revision_list import RevisionList
from nsom_gui.files.opening import PROJECTS, SHEETS, Opener
from nsom_gui.files.project_saver import ProjectSaver

if TYPE_CHECKING:
    from nsom_gui.dialogs.revisions import RevisionsDialog

Answers = dict[str, Any]
"""Fields of `ReadOptions` that the new file left open."""


class NextMonth(QObject):
    changed = Signal()

    def __init__(
        self, window: QWidget, document: Document, saver: ProjectSaver, opener: Opener
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._saver, self._opener = window, document, saver, opener
        self.listing: RevisionList | None = None
        self._dialog: RevisionsDialog | None = None
        self._copying = TaskRunner(self)
        document.sheet_changed.connect(self._on_sheet)

    def choose_file(self, project: Path | None = None) -> None:
        """For a saved project, or else for the open work. With neither, asks for a project."""
        if project is None and not self._document.has_sheet:
            self._opener.choose("First, choose the earlier project", [PROJECTS], self.choose_file)
            return
        title = (
            f"Choose the new file to set up like {project.name if project else self._saver.name}"
        )
        use = partial(self.apply, project=project)
        self._opener.choose(title, [SHEETS], use, project and project.parent)

    def apply(self, path: Path, project: Path | None = None) -> None:
        self._saver.protect(lambda: self._carry(project or self._document.project, path, {}))

    def show_list(self) -> None:
        from nsom_gui.dialogs.revisions import RevisionsDialog

        if self._dialog is None and self.listing is not None:
            self._dialog = RevisionsDialog(
                self._window, self._document, self.listing, self._copying
            )
        if self._dialog is not None:
            self._dialog.show()
            self._dialog.activateWindow()

    def _carry(self, earlier: Project | Path, path: Path, answers: Answers) -> None:
        def on_error(error: Exception) -> None:
            if not isinstance(error, Ambiguous):
                self._document.failed.emit(f"The set-up could not be applied to {path.name}", error)
                return
            option = error.option
            choices = {
                words: partial(
                    self._carry, earlier, path, answers | {option: getattr(each, option)}
                )
                for words, each in answers_to(error, ReadOptions()).items()
            }
            ask(self._window, f"How should {path.name} be read?", str(error), choices)

        self._opener.bring(partial(_carried, earlier, path, answers), self._show, on_error)

    def _show(self, carried: tuple[Opened, RevisionList]) -> None:
        reopened, listing = carried
        self._document.restore(reopened)
        if (path := reopened.origin.path) is not None:
            self._opener.remember(path)
        self.listing = listing
        self.changed.emit()
        self.show_list()

    def _on_sheet(self) -> None:
        if self.listing is None:
            return
        listed, now = self.listing.opened, self._document.opened
        if listed.origin is not now.origin:
            self._copying.cancel()
            if self._dialog is not None:
                self._dialog.reject()
                self._dialog.deleteLater()
            self.listing = self._dialog = None
            self.changed.emit()


def _carried(
    earlier: Project | Path, path: Path, answers: Answers, progress: Progress
) -> tuple[Opened, RevisionList]:
    load_projects(progress)
    if projects.is_project(path):
        raise ReadError(f"{path.name} is a project. Choose the new sheet, such as a CSV file.")
    project = read_project(earlier, progress) if isinstance(earlier, Path) else earlier
    project = replace(project, options=replace(project.options, **answers))
    carried = projects.carry_over(project, reading.Source.open(path, progress), progress)
    reopened = Opened.of(carried.project, progress)
    return reopened, RevisionList(carried, reopened)
