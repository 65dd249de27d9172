"""Works the window as a person would: by clicking, typing and reading."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QCheckBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMessageBox,
)

from nsom_gui.common.tasks import TaskRunner
from nsom_gui.panels.panel import Panel

# Long enough for the first run to compile the engine on a busy machine.
PATIENCE = 300_000
LEFT = Qt.MouseButton.LeftButton
NO_KEYS = Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, qtbot, window, folder):
        self.qtbot, self.window, self.folder = qtbot, window, folder
        self.document = window.document

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def setup(self):
        return self.workspace.setup

    @property
    def sheet(self):
        return self.workspace.sheet.view

    @property
    def outcome(self):
        return self.workspace.outcome.sentence.text()

    @property
    def notices(self):
        return [notice.text for notice in self.workspace.notices.notices]

    @property
    def tabs(self):
        tabs = self.workspace.tabs
        return [tabs.tabText(at) for at in range(tabs.count()) if tabs.isTabVisible(at)]

    @property
    def legend(self):
        buttons = self.workspace.sheet.legend.buttons.values()
        return [" ".join(each.text().split()) for each in buttons if each.isVisible()]

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        def is_quiet():
            runners, panels = (self.window.findChildren(kind) for kind in (TaskRunner, Panel))
            is_drawing = any(panel.is_behind and panel.isVisible() for panel in panels)
            return not is_drawing and not any(runner.has_threads for runner in runners)

        self.wait_until(is_quiet)
        self.qtbot.wait(5)

    def write(self, content, name="funds.csv"):
        path = self.folder / name
        path.write_text(content, encoding="utf-8", newline="")
        return path

    def open(self, content, name="funds.csv"):
        """Unsaved work is discarded."""
        path = self.write(content, name)
        self.window.opener.open(path)
        self.settle()
        if self.is_asked_to_save:
            self.answer("Discard")
        return path

    @property
    def is_asked_to_save(self):
        return any(box.text().startswith("Save ") for box in self.dialogs(QMessageBox))

    def save_project(self, name="work.nsom"):
        self.window.commands.save_as.trigger()
        self.name_file(self.folder / name)
        return self.folder / name

    def quit(self):
        """Whatever is unsaved or under way."""
        self.wait_until(lambda: not self.window.saver.tasks.is_busy)
        self.document.tasks.cancel()
        self.window.closing.close_unasked()

    def click(self, widget, wait=True):
        assert widget.isVisible() and widget.isEnabled()
        place = QPoint(8, widget.height() // 2) if isinstance(widget, QCheckBox) else QPoint()
        QTest.mouseClick(widget, LEFT, NO_KEYS, place)
        if wait:
            self.settle()

    def click_on(self, caption, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        (found,) = [b for b in buttons if b.isVisible() and b.text().replace("&", "") == caption]
        self.click(found)

    def pick(self, dropdown, text):
        assert dropdown.isVisible() and dropdown.isEnabled()
        place = dropdown.findText(text)
        assert place >= 0, [dropdown.itemText(at) for at in range(dropdown.count())]
        dropdown.showPopup()
        choices = dropdown.view()
        choices.setCurrentIndex(dropdown.model().index(place, 0))
        QTest.keyClick(choices, Qt.Key.Key_Return)
        self.settle()
        self.come_back(dropdown.window())

    def type_in(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)

    def press(self, keys, wait=True):
        self.come_back(self.window)
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        if wait:
            self.settle()

    def come_back(self, window):
        """With no window manager, nothing reactivates a window when its pop-up closes."""
        window.activateWindow()
        self.wait_until(window.isActiveWindow)

    def fill(self, method=None):
        if method:
            self.pick(self.setup.method, method)
        self.click(self.setup.fill_button)
        assert self.document.current is not None

    def click_cell(self, row, column, keys=NO_KEYS, view=None):
        view = view or self.sheet
        index = view.model().index(row, column)
        view.scrollTo(index)
        QTest.mouseClick(view.viewport(), LEFT, keys, view.visualRect(index).center())
        self.settle()

    def cell(self, row, column, role=Qt.ItemDataRole.DisplayRole):
        return self.sheet.model().index(row, column).data(role)

    def show_panel(self, panel):
        tabs = self.workspace.tabs
        assert tabs.isTabVisible(tabs.indexOf(panel))
        place = tabs.tabBar().tabRect(tabs.indexOf(panel)).center()
        QTest.mouseClick(tabs.tabBar(), LEFT, NO_KEYS, place)
        self.settle()
        return panel

    def click_plot(self, plot, x, y):
        place = plot.canvas.mapFromScene(plot.view.mapViewToScene(QPointF(x, y)))
        QTest.mouseClick(plot.canvas.viewport(), LEFT, NO_KEYS, place)
        self.settle()

    def dialogs(self, kind=QDialog):
        return [each for each in self.window.findChildren(kind) if each.isVisible()]

    def dialog(self, kind=QMessageBox):
        (dialog,) = self.dialogs(kind)
        return dialog

    def answer(self, caption):
        self.click_on(caption, self.dialog())

    def name_file(self, path):
        field = self.dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()
