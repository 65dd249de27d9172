"""Saves the work as a project, and asks before anything would discard it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nsom_engine.projects import SUFFIX
from nsom_engine.projects.project import Project
from nsom_engine.reading.file_names import stem_of
from nsom_gui.common.messages import Callback, ask, ask_to_save, choose_place
from nsom_gui.common.preferences import Preferences
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.document.document import Document
from nsom_gui.document.origin import Origin, write_project, written_at


class ProjectSaver(QObject):
    changed = Signal()
    """The work, its project, or what is being saved."""
    saved_as = Signal(object)
    """The `Path` of a project that has just got its name."""

    def __init__(self, window: QWidget, document: Document, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._document, self._preferences = window, document, preferences
        self.path: Path | None = None
        self.tasks = TaskRunner(self)
        """Not the document's, on which the next task would cancel a save."""
        self._origin: Origin | None = None
        self._is_recovered = False
        self._seen_at = 0.0
        self._saved: Project | None = None
        self._exported: Project | None = None
        self._given_up: Project | None = None
        self._requests: list[tuple[Project, Path]] = []
        self._after_saving: list[Callback] = []
        document.sheet_changed.connect(self._on_sheet)
        document.work_changed.connect(self.changed)
        self.tasks.busy_changed.connect(self.changed)

    @property
    def is_saved(self) -> bool:
        """Whether a project holds the work as it is now."""
        return self._is_now(self._saved)

    @property
    def is_unsaved(self) -> bool:
        """Someone who only opens, fills and exports has nothing to lose, and is never asked."""
        if not self._document.has_sheet or self.is_saved:
            return False
        work = self._document.project
        if self.path is not None or self._is_recovered or work.edited:
            return True
        return work.is_slow_to_redo and not self._is_now(self._exported)

    @property
    def name(self) -> str:
        return self._document.opened.origin.name if self.path is None else self.path.name

    def note_opened(self, path: Path) -> None:
        """The document has just been restored from this project."""
        self.path, self._saved, self._seen_at = path, self._document.project, written_at(path)
        self.changed.emit()

    def note_recovered(self, path: Path | None, kept_at: float) -> None:
        self.path, self._is_recovered, self._seen_at = path, True, kept_at
        self.changed.emit()

    def note_exported(self) -> None:
        self._exported = self._document.project
        self.changed.emit()

    def save(self, then: Callback | None = None) -> None:
        if self.path is None:
            self.save_as(then)
        elif self.tasks.is_busy or written_at(self.path) <= self._seen_at:
            self.save_to(self.path, then)
        else:
            question = f"{self.name} has been saved from elsewhere meanwhile."
            answers = {
                "Save under another name…": partial(self.save_as, then),
                "Replace it": partial(self.save_to, self.path, then),
            }
            ask(self._window, question, "If you replace it, those changes are lost.", answers)

    def save_as(self, then: Callback | None = None) -> None:
        sheet = self._document.sheet
        folder = sheet.path.parent if sheet.path else self._preferences.folder
        path = self.path or folder / (stem_of(sheet.name) + SUFFIX)
        save, kinds = partial(self.save_to, then=then), {SUFFIX: "NSOM project"}
        choose_place(self._window, "Save the project", path.with_suffix(SUFFIX), kinds, save)

    def save_to(self, path: Path, then: Callback | None = None) -> None:
        """`then` follows only if the save succeeds."""
        if then is not None:
            self._after_saving.append(then)
        self._requests.append((self._document.project, path.absolute()))
        if not self.tasks.is_busy:
            self._save_next()

    def protect(self, discard: Callback) -> None:
        """Calls `discard` once the work is saved or given up, and never if the user cancels."""
        self._given_up = None
        self.protect_again(discard)

    def protect_again(self, discard: Callback) -> None:
        """For a later step of the same errand. It asks only if more work was done meanwhile."""
        again = partial(self.protect_again, discard)
        if self.tasks.is_busy:
            self._after_saving.append(again)
        elif not self.is_unsaved or self._is_now(self._given_up):
            discard()
        else:
            save, give_up = partial(self.save, again), partial(self._give_up, discard)
            ask_to_save(self._window, *self._question(), save, give_up)

    def _question(self) -> tuple[str, str]:
        if self.path is not None:
            return f"Save the changes to {self.name}?", "If you do not, they will be lost."
        edits = self._document.project.edited
        loss = "the cells that you changed by hand" if edits else "your set-up and its fills"
        detail = f"A project keeps {loss}, so that you can carry on later."
        return f"Save your work on {self.name} as a project?", detail

    def _give_up(self, discard: Callback) -> None:
        self._given_up = self._document.project
        discard()

    def _is_now(self, work: Project | None) -> bool:
        return self._document.has_sheet and self._document.project.is_like(work)

    def _on_sheet(self) -> None:
        if (origin := self._document.opened.origin) is not self._origin:
            self._origin, self.path, self._is_recovered = origin, None, False
            self._saved = self._exported = self._given_up = None
        self.changed.emit()

    def _save_next(self) -> None:
        write = partial(write_project, *self._requests[0])
        self.tasks.start("Saving", write, self._on_saved, self._on_failed)

    def _on_saved(self, _: None) -> None:
        """The document is still the same work, since `protect` waits for every save."""
        self._saved, path = self._requests.pop(0)
        is_new, self.path, self._is_recovered = path != self.path, path, False
        self._seen_at = written_at(path)
        if self.is_saved:
            self._document.history.setClean()
        self.changed.emit()
        if is_new:
            self.saved_as.emit(path)
        if self._requests:
            self._save_next()
            return
        waiting, self._after_saving = self._after_saving, []
        for callback in waiting:
            callback()

    def _on_failed(self, error: Exception) -> None:
        self._requests.pop(0)
        self._after_saving.clear()
        self._document.failed.emit("The project could not be saved", error)
        if self._requests:
            self._save_next()
