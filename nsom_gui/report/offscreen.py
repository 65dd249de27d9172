"""Draws the window's plots out of sight, on light paper, for a worker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QSize, Qt
from PySide6.QtGui import QImage

from nsom_engine.support.progress import Progress
from nsom_gui.common.theme import theme
from nsom_gui.plots.plot import Plot
from nsom_gui.plots.saving import as_image, png
from nsom_gui.report import markup
from nsom_gui.report.main_thread import Errands, Outcome

Drawing = Callable[[Plot], object]

# A plot is drawn larger than it is shown, so that its text is a little smaller than the report's.
_ENLARGED = 1.25
_MARGIN = 6
_LAYOUT_PASSES = 3


@dataclass(frozen=True)
class Easel:
    errands: Errands
    progress: Progress

    def row(
        self, *drawings: Callable[[Any], object], height: int = 230, kind: type[Plot] = Plot
    ) -> str:
        """The markup for these plots, side by side. Each drawing is given a plot of this `kind`."""
        width = markup.WIDTH // len(drawings) - 1
        images = []
        for drawing in drawings:
            words, image = self.in_light(partial(_picture, drawing, kind, width, height))
            images.append(markup.image(png(image), words, width, height))
        return markup.pictures(*images)

    def in_light(self, errand: Callable[[], Outcome]) -> Outcome:
        """Runs `errand` on the window's thread, with the light theme's colours."""

        def run() -> Outcome:
            with theme().lit():
                return errand()

        return self.errands.run(run, self.progress)


def lay_out(plot: Plot) -> None:
    """An axis learns how wide its labels are only by being painted."""
    for _ in range(_LAYOUT_PASSES):
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        plot.grab()


def _picture(drawing: Drawing, kind: type[Plot], width: int, height: int) -> tuple[str, QImage]:
    plot = kind()
    try:
        theme().dress(plot)
        plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        plot.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        plot.setFixedSize(QSize(width, height) * _ENLARGED - QSize(2 * _MARGIN, 2 * _MARGIN))
        plot.show()
        drawing(plot)
        lay_out(plot)
        return plot.title.text(), as_image(plot, _MARGIN)
    finally:
        plot.hide()
        plot.deleteLater()
