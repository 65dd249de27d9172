"""The help page. It can stay open while the user works."""

from PySide6.QtCore import QRect, QSize, QUrl
from PySide6.QtGui import QImage, QPainter, QTextDocument
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFrame, QMainWindow, QTextBrowser

from nsom_gui.background.loading import load_libraries
from nsom_gui.background.tasks import TaskRunner
from nsom_gui.common.theme import theme
from nsom_gui.common.widgets import column, row
from nsom_gui.dialogs.help_text import help_page

_USUAL_SIZE = QSize(640, 760)
_SAMPLE = QRect(0, 0, 30, 17)


class HelpWindow(QDialog):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.setWindowTitle("How NSOM works")
        self.page = QTextBrowser()
        self.page.setAccessibleName("Help")
        self.page.setFrameShape(QFrame.Shape.NoFrame)
        self.page.document().setDocumentMargin(16)
        self.page.document().setIndentWidth(22)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(self.page, row(buttons, margins=(10, 2, 10, 8))))
        self.resize(_USUAL_SIZE.boundedTo(window.screen().availableSize() * 0.85))
        self._loading = TaskRunner(self)
        theme().changed.connect(self._rewrite)

    def bring_up(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()
        self.page.setFocus()
        self._rewrite()

    def _rewrite(self) -> None:
        if self.isVisible():
            # The marks need numpy, which another thread may be in the middle of importing.
            self._loading.start("Loading", load_libraries, self._write, self._write)

    def _write(self, _: object) -> None:
        scrolled = self.page.verticalScrollBar().value()
        samples = self._add_samples()
        self.page.setHtml(help_page(theme().colours, samples, self._window.menuBar()))
        self.page.verticalScrollBar().setValue(scrolled)

    def _add_samples(self) -> dict[str, str]:
        from nsom_gui.sheet.marks import CAPTIONS, MarkPainter

        colours, ratio, samples = theme().colours, self.devicePixelRatioF(), {}
        size = f'width="{_SAMPLE.width()}" height="{_SAMPLE.height()}"'
        for mark, caption in CAPTIONS.items():
            sample = QImage(_SAMPLE.size() * ratio, QImage.Format.Format_RGB32)
            sample.setDevicePixelRatio(ratio)
            with QPainter(sample) as painter:
                MarkPainter(colours).paint(painter, _SAMPLE, mark)
            name = f"mark:{colours.name}-{mark.value}"
            kind = QTextDocument.ResourceType.ImageResource
            self.page.document().addResource(kind, QUrl(name), sample)
            samples[caption] = f'<img src="{name}" {size}>'
        return samples
