"""The two comparisons of methods, as work for another thread."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from nsom_engine.progress import Progress
from nsom_engine.settings import Settings
from nsom_gui.background.loading import load_method

if TYPE_CHECKING:
    from nsom_engine.reading import Sheet
    from nsom_engine.usefulness import Comparison, ShareCurves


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
