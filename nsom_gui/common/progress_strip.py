"""What the running task is doing, how long it has left, and the button that stops it."""

from PySide6.QtWidgets import QProgressBar, QWidget

from nsom_engine.support.progress import Update
from nsom_gui.common.loading import PREPARING
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.common.widgets import ElidedLabel, button, column, row, with_tip

_STEPS = 1000


class ProgressStrip(QWidget):
    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__()
        self._tasks = tasks
        self.stage = ElidedLabel()
        self.time_left = ElidedLabel(look="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(8)
        self.bar.setAccessibleName("Progress")
        self.cancel = with_tip(button("Cancel", tasks.cancel), "Stop (Esc)")
        self.setLayout(column(self.stage, self.bar, row(self.time_left, self.cancel), spacing=4))
        tasks.busy_changed.connect(self._reset)
        tasks.advanced.connect(self._show)
        self.hide()
        if tasks.is_busy:
            self._reset()

    def _reset(self) -> None:
        self._show(Update(self._tasks.activity, 0, None, None, {}))
        self.setVisible(self._tasks.is_busy)

    def _show(self, update: Update) -> None:
        self.stage.say(f"{update.stage or self._tasks.activity}…")
        is_compiling = update.stage == PREPARING
        self.time_left.say(
            "Slow only the first time" if is_compiling else time_left_text(update.seconds_left)
        )
        # A range of nothing makes the bar sweep, for a stage of unknown length.
        self.bar.setRange(0, _STEPS if update.fraction else 0)
        self.bar.setValue(round(_STEPS * update.fraction))


def time_left_text(seconds: float | None) -> str:
    """Rounded coarsely, since it is a guess."""
    if seconds is None:
        return ""
    if seconds < 7.5:
        return "A few seconds left"
    if seconds < 87.5:
        return f"About {5 * round(seconds / 5)} seconds left"
    return f"About {max(round(seconds / 60), 2)} minutes left"
