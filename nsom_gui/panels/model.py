"""Does filling help my model? Each method is judged by how well a target is then predicted."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QMenu, QPushButton

from nsom_engine.registry import METHODS
from nsom_engine.settings import Settings
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import shortened
from nsom_gui.common.loading import load_method
from nsom_gui.common.widgets import STRETCH, Dropdown, button, column, label, row, with_tip
from nsom_gui.document.document import TESTING, Document
from nsom_gui.panels.panel import MARGINS, Panel, shared_row
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.ranking import draw_comparison, draw_share_curves

if TYPE_CHECKING:
    from nsom_engine.reading import Sheet
    from nsom_engine.usefulness import Comparison, ShareCurves
_BASELINE = "mean"
_TICKED_AT_FIRST = (_BASELINE, "kmeans", "gmm")
_NARROWEST_CHOICE = 80
_MEASURES = {False: "Error of the fills", True: "Error of the model"}


@dataclass(frozen=True)
class Question:
    sheet: Sheet
    settings: Settings
    methods: tuple[str, ...]
    target: int | None

    def prepare(self, progress: Progress) -> None:
        for method in self.methods:
            load_method(method, progress)


def compare_methods(question: Question, progress: Progress) -> Comparison:
    question.prepare(progress)
    from nsom_engine.usefulness import compare

    assert question.target is not None
    frame = question.sheet.frame
    return compare(frame, question.target, question.methods, question.settings, progress)


def hide_more_and_more(question: Question, progress: Progress) -> ShareCurves:
    question.prepare(progress)
    from nsom_engine.usefulness import by_share_hidden

    frame = question.sheet.frame
    return by_share_hidden(frame, question.methods, question.settings, progress, question.target)


@dataclass(eq=False)
class _Trial:
    title: str
    caption: str
    invitation: str
    work: Callable[..., Any]
    draw: Callable[[Plot, str, Any], None]
    question: Question | None = None
    answer: Any = None


class ModelPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document, *document.state_signals)
        self.target = Dropdown("Predict", tip="The target: the column that your model predicts.")
        self.target.setMinimumContentsLength(17)
        self.target.setMinimumWidth(_NARROWEST_CHOICE)
        self.target.chosen.connect(self._on_target)
        self._target: int | None = None
        self.methods = with_tip(QPushButton(), "The methods to compare with the column mean.")
        self.methods.setMenu(self._method_menu())
        self.measure = Dropdown("Measure", _MEASURES, "What is measured as more cells are hidden.")
        self.measure.setMinimumContentsLength(14)
        self.measure.setMinimumWidth(_NARROWEST_CHOICE)
        self.measure.chosen.connect(self.refresh)
        self.bars, self.curves = Plot(), Plot()
        self._trials = {
            self.bars: _Trial(
                "Does filling help my model?",
                "Compare the methods",
                "Choose the column to predict, and click “Compare the methods”. Each one fills "
                "the other columns, and a model is then tested on rows that it has not seen.",
                compare_methods,
                draw_comparison,
            ),
            self.curves: _Trial(
                "Error as more cells are hidden",
                "Hide more and more",
                "Click “Hide more and more” to see how each method copes with more gaps.",
                hide_more_and_more,
                draw_share_curves,
            ),
        }
        self._running: _Trial | None = None
        self.buttons = {
            plot: button(trial.caption, partial(self._start, trial))
            for plot, trial in self._trials.items()
        }
        self.cancel = button("Cancel", document.tasks.cancel)
        document.sheet_changed.connect(self._start_afresh)
        choices = label("Predict"), self.target, self.methods
        compare, hide = self.buttons.values()
        controls = row(*choices, compare, STRETCH, self.cancel, STRETCH, self.measure, hide)
        self.set_content(
            column(controls, shared_row({self.bars: 1, self.curves: 1}), margins=MARGINS)
        )

    def _method_menu(self) -> QMenu:
        menu = QMenu(self)
        offered = [name for name, each in METHODS.items() if each.fills_new_rows]
        self.ticks = {name: menu.addAction(METHODS[name].title) for name in offered}
        for name, tick in self.ticks.items():
            tick.setCheckable(True)
            tick.setChecked(name in _TICKED_AT_FIRST)
            tick.setEnabled(name != _BASELINE)
            tick.toggled.connect(self.refresh)
        return menu

    def draw(self) -> None:
        document, columns = self.document, self.document.learnable_columns
        if self._target is None and document.settings.method in self.ticks:
            self.ticks[document.settings.method].setChecked(True)
        if self._target not in columns:
            # A table's target is most often its last column.
            self._target = columns[-1] if columns else None
        self.target.offer({each: shortened(document.column_name(each)) for each in columns})
        self.target.show_value(self._target)
        self.methods.setText(f"Methods ({len(self._methods)})")
        is_testing = document.tasks.activity == TESTING
        self.cancel.setVisible(is_testing)
        for plot, trial in self._trials.items():
            self.buttons[plot].setEnabled(not document.tasks.is_busy and len(columns) > 1)
            # Cancel needs the room.
            self.buttons[plot].setVisible(not (is_testing and trial is self._running))
            if is_testing and trial is self._running:
                plot.say(trial.title, "Testing…")
            elif trial.answer is None:
                plot.say(trial.title, trial.invitation)
            elif trial.question == self._question(trial):
                trial.draw(plot, trial.title, trial.answer)
            else:
                again = f"Out of date, since the choices have changed. Click “{trial.caption}”."
                plot.say(trial.title, again)

    @property
    def _methods(self) -> tuple[str, ...]:
        return tuple(name for name, tick in self.ticks.items() if tick.isChecked())

    def _question(self, trial: _Trial) -> Question:
        # The methods are those ticked here, so the one chosen for the fills does not matter.
        settings = replace(self.document.settings, method=Settings().method, past_only=False)
        needs_target = trial is self._trials[self.bars] or self.measure.value
        target = self._target if needs_target else None
        return Question(self.document.sheet, settings, self._methods, target)

    def _start(self, trial: _Trial) -> None:
        question, self._running = self._question(trial), trial

        def on_done(answer: object) -> None:
            trial.question, trial.answer = question, answer
            self.refresh()

        on_error = partial(self.document.failed.emit, "The methods could not be compared")
        self.document.tasks.start(TESTING, partial(trial.work, question), on_done, on_error)

    def _on_target(self, target: int) -> None:
        self._target = target
        self.refresh()

    def _start_afresh(self) -> None:
        self._target = None
        for trial in self._trials.values():
            trial.question = trial.answer = None
