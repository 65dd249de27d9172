"""The Help menu's two windows. The marks and the keys come from the window itself."""

from collections.abc import Iterator, Mapping

from PySide6.QtCore import QRect, QSize, QUrl, qVersion
from PySide6.QtGui import QAction, QImage, QKeySequence, QPainter, QTextDocument
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFrame,
    QMainWindow,
    QMenu,
    QMenuBar,
    QMessageBox,
    QTextBrowser,
    QWidget,
)

from nsom_engine import __version__
from nsom_gui.common.loading import load_libraries
from nsom_gui.common.messages import tell
from nsom_gui.common.plain_text import as_html
from nsom_gui.common.tasks import TaskRunner
from nsom_gui.common.theme import Colours, application_icon, theme
from nsom_gui.common.widgets import column, row

MEANINGS = {
    "Missing": "A gap that the next run will fill.",
    "Filled": "NSOM’s estimate, in italics.",
    "Assumed late": "An estimate for a figure that may yet be reported.",
    "Set by hand": "Your own value. It survives a new run, and exports mark it.",
    "Rejected": "You refused the fill, so the cell stays blank.",
    "Out of date": "Filled under earlier settings. Fill again, or change them back.",
    "Earlier fill": "Filled by an earlier export. It is not learnt from, and stays listed.",
    "Formula": "A formula that depends on the table. It is neither used nor overwritten.",
    "Left blank": "Not filled, for example before a fund’s launch. Select it to see why.",
    "Stray text": "Text among numbers. It is kept as written, and never overwritten.",
}

_STEPS = """
<ol>
<li><b>Open</b> a sheet, or drop it on the window. The line at the top says how it was read, and
<i>Reading options</i> changes any guess.</li>
<li><b>Fill gaps.</b> NSOM groups series that move alike and dates that look alike, and estimates
each missing cell from them.</li>
<li><b>Export.</b> You get a copy of your file with only the gaps changed, and a list of the
fills.</li>
</ol>
<p>Reported values never change, and nothing leaves your computer. Rest the pointer on a cell, a
setting or a plot’s title to learn more.</p>
"""
_JUDGING = """
<ul>
<li>Select a fill. The <b>Cell</b> panel gives its range, the estimates behind it, and what similar
series did on that date.</li>
<li>NSOM hides cells that it knows, and estimates them. <b>Validation</b> shows how near it came.
For a test of your own, select reported cells and choose <i>Test it myself</i>.</li>
<li>Type over a fill to use your own value, or choose <i>Reject fill</i> to leave it blank. If a
reported value is wrong, choose <i>Treat as missing</i>. All of these can be undone.</li>
<li>Best estimates make a series look calmer than it was. To measure volatility or correlation,
choose <i>Keep risk realistic</i>.</li>
<li>A <b>report</b> puts all of this in one PDF or web page, for an auditor. Right-click a plot to
save or copy it.</li>
</ul>
"""
_PROJECTS = """
<p>A <b>project</b> is one .nsom file with your sheet, how it was read, your changes, the settings
and the result. It reopens as you left it, without the original file and without a new run.</p>
<p>Next month, open the project and choose <i>Apply to a new file</i>. NSOM reads and sets up the
new file like the old one, and lists the earlier fills that now have reported values, with how far
off they were.</p>
"""


def help_page(colours: Colours, samples: Mapping[str, str], menus: QMenuBar) -> str:
    """`samples` has the markup for each mark's picture, by its caption."""
    marks = "".join(
        f"<tr><td>{sample}</td><td><b>{caption.replace(' ', '&nbsp;')}</b>&nbsp;</td>"
        f"<td>{MEANINGS[caption]}</td></tr>"
        for caption, sample in samples.items()
    )
    keys = "".join(
        f"<tr><td>{as_html(words)}</td><td><b>{as_html(key)}</b></td></tr>"
        for words, key in keys_in(menus)
    )
    sections = {
        "Three steps": _STEPS,
        "The marks": f'<table cellspacing="0" cellpadding="3" width="100%">{marks}</table>',
        "Judge and correct a fill": _JUDGING,
        "Next month": _PROJECTS,
        "Keys": f'<table cellspacing="0" cellpadding="3" width="100%">{keys}</table>',
    }
    links = (f'<a href="#part{at}">{title}</a>' for at, title in enumerate(sections))
    parts = (
        f'<h3><a name="part{at}">{title}</a></h3>{text}'
        for at, (title, text) in enumerate(sections.items())
    )
    style = (
        f"h3 {{ color: {colours.accent}; margin: 18px 0 4px 0; }} li {{ margin-bottom: 4px; }} "
        f"p, ol, ul {{ margin: 4px 0; }} td {{ border-bottom: 1px solid {colours.line}; }} "
        "table { border-collapse: collapse; }"
    )
    return f"<style>{style}</style><p>{' &nbsp;·&nbsp; '.join(links)}</p>{''.join(parts)}"


def keys_in(bar: QMenuBar) -> Iterator[tuple[str, str]]:
    """Each command that has a key, in the menus' order."""
    # Not QAction.menu(), after which PySide may destroy the menu.
    menus = {each.menuAction(): each for each in bar.window().findChildren(QMenu)}

    def within(menu: QMenuBar | QMenu) -> Iterator[tuple[str, str]]:
        for action in menu.actions():
            if action in menus:
                yield from within(menus[action])
            elif keys := _keys(action):
                words = action.text().replace("&", "").rstrip("…")
                # These two go on to name the step.
                yield words[:4] if words.startswith(("Undo", "Redo")) else words, keys

    return within(bar)


def _keys(action: QAction) -> str:
    """Without the likes of a media keyboard's Open key, and with one name for both Enter keys."""
    names = (each.toString(QKeySequence.SequenceFormat.NativeText) for each in action.shortcuts())
    known = [name.replace("Return", "Enter") for name in names if name and not _is_rare(name)]
    return " or ".join(dict.fromkeys(known))


def _is_rare(name: str) -> bool:
    return name in ("Open", "Save", "Paste", "Copy", "Close", "Help", "F16", "F18")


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
        from nsom_gui.document.marks import CAPTIONS, MarkPainter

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


_ICON = QSize(64, 64)


def show_help(window: QMainWindow) -> None:
    (window.findChild(HelpWindow) or HelpWindow(window)).bring_up()


def show_about(parent: QWidget) -> None:
    text = (
        "Fills the missing cells of a spreadsheet with the robust Nested Self-Organizing Map.\n"
        f"Your data stays on this computer.\n\nBuilt with Qt {qVersion()}."
    )
    tell(parent, f"NSOM {__version__}", text, QMessageBox.Icon.NoIcon)
    box = parent.findChildren(QMessageBox)[-1]
    box.setWindowTitle("About NSOM")
    box.setIconPixmap(application_icon().pixmap(_ICON, parent.devicePixelRatioF()))
