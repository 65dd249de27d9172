import numpy as np
import pytest
from lxml import etree
from PySide6.QtCore import QByteArray, QPoint
from PySide6.QtGui import QContextMenuEvent, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QMenu

from nsom_gui.plots.saving import as_image, as_svg
from tests.gui import sheets

MARKUP = "<b>P&L</b>"


@pytest.fixture
def plot(user):
    user.open(sheets.funds([MARKUP, *sheets.NAMES[1:]]))
    user.fill("Column mean")
    return user.show_panel(user.workspace.series).plot


def ink(image):
    """How dark each of a few hundred patches is."""
    grey = image.convertToFormat(QImage.Format.Format_Grayscale8).smoothScaled(48, 12)
    grey = grey.convertToFormat(QImage.Format.Format_Grayscale8)
    return 255.0 - np.array(grey.constBits())


def test_the_keyboard_s_menu_copies_the_plot_as_the_screen_shows_it(user, plot):
    plot.setFocus()
    assert plot.hasFocus()
    QApplication.sendEvent(plot, QContextMenuEvent(QContextMenuEvent.Keyboard, QPoint(), QPoint()))
    (menu,) = plot.findChildren(QMenu)
    menu.actions()[0].trigger()
    menu.close()
    copied = QApplication.clipboard().image()
    assert copied.width() > 3 * plot.width()
    inner = copied.rect().adjusted(24, 24, -24, -24)
    plot.clearFocus()
    on_screen = (
        plot.parentWidget().window().grab(plot.rect().translated(plot.mapTo(user.window, QPoint())))
    )
    assert np.corrcoef(ink(copied.copy(inner)), ink(on_screen.toImage()))[0, 1] > 0.95


def test_a_plot_saves_in_the_kind_that_its_name_says_and_asks_before_replacing(user, plot):
    plot.saver.saves[".png"].trigger()
    user.name_file(user.folder / "plot")
    assert not QImage(str(user.folder / "plot.png")).isNull()
    path = user.write("earlier", "plot.svg")
    plot.saver.saves[".png"].trigger()
    user.name_file(path)
    assert path.read_text() == "earlier"
    user.answer("Replace")
    words = {each.text for each in etree.parse(path).iter("{*}text")}
    assert {MARKUP, "2021", "Reported", "Filled"} <= words


def test_a_plot_that_cannot_be_written_says_why(user, plot):
    plot.saver.save(user.folder / "gone" / "plot.png")
    assert "folder does not exist" in user.dialog().text()


@pytest.mark.parametrize("panel", ["series", "distributions"])
def test_an_svg_looks_like_the_png_without_relying_on_unscaled_strokes(user, plot, panel):
    shown = user.show_panel(user.workspace.panels[panel])
    (plot,) = [each for each in shown.findChildren(type(plot)) if each.isVisible()]
    # As a viewer that knows nothing of them would draw it.
    drawing = as_svg(plot, "Title").replace(b"non-scaling-stroke", b"none")
    expected = as_image(plot)
    drawn = QImage(expected.size(), expected.format())
    with QPainter(drawn) as painter:
        QSvgRenderer(QByteArray(drawing)).render(painter)
    assert np.abs(ink(drawn) - ink(expected)).max() < 20
