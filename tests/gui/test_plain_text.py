"""A user's text is never read as markup or as a shortcut."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QAbstractButton, QGraphicsTextItem, QLabel, QWidget

from nsom_gui.common.plain_text import as_caption, as_tooltip, as_window_title
from tests.gui import sheets
from tests.gui.test_panels import fill_with_maps, visit_every_view

MARKUP = "<b>P&L</b>"


def as_seen(rich_text):
    document = QTextDocument()
    document.setHtml(rich_text)
    return document.toPlainText()


@pytest.mark.parametrize(
    "text", [MARKUP, "<img src=x>", "a &amp; b", "one\n<i>two</i>", "x " * 99 + "<"]
)
def test_a_tooltip_shows_its_text_letter_for_letter(text):
    assert as_seen(as_tooltip(text)) == text


def test_captions_and_titles_keep_their_special_characters():
    assert as_caption("P&L") == "P&&L"
    assert as_window_title("a[*].csv") == "a[*][*].csv"


def test_a_column_s_name_stays_text_everywhere(user):
    fill_with_maps(user, sheets.funds([MARKUP, *sheets.NAMES[1:]]))
    places = set()
    for plot in visit_every_view(user):
        for words in plot.canvas.scene().items():
            assert not isinstance(words, QGraphicsTextItem) or "P&L" not in words.toPlainText()
        for widget in user.window.findChildren(QWidget):
            if "P&" in widget.toolTip():
                assert MARKUP in as_seen(widget.toolTip())
            if isinstance(widget, QLabel) and "P&L" in widget.text():
                assert widget.textFormat() == Qt.TextFormat.PlainText and widget.buddy() is None
                places.add(widget)
    assert len(places) >= 4
    tip = Qt.ItemDataRole.ToolTipRole
    assert as_seen(user.cell(3, 0, tip)).startswith(MARKUP)
    assert as_seen(user.sheet.model().headerData(0, Qt.Orientation.Horizontal, tip)) == MARKUP


def test_a_category_stays_text_on_axes_and_in_legends(user):
    user.open(sheets.customers().replace("Family", MARKUP).replace("Student", MARKUP + "2"))
    user.fill("K-means")
    user.click_cell(2, 0)
    ticks = []
    for plot in visit_every_view(user):
        for words in plot.canvas.scene().items():
            assert not isinstance(words, QGraphicsTextItem) or "P&L" not in words.toPlainText()
        for side in ("left", "bottom"):
            ticks += [text for _, text in (plot.item.getAxis(side)._tickLevels or [[]])[0]]
    assert MARKUP in ticks and f"Segment: {MARKUP}" in {text.removesuffix("2") for text in ticks}


def test_a_file_s_name_stays_text_in_menus_and_buttons(user):
    user.open(sheets.funds(), "P&L.csv")
    assert user.window.commands.recent.actions()[0].text() == "P&&L.csv"
    buttons = user.window.start_screen.findChildren(QAbstractButton)
    assert [each.shortcut().isEmpty() for each in buttons if "P&" in each.text()] == [True]


def test_a_message_about_a_file_stays_text(user):
    user.window.opener.open(user.folder / "<b>gone&.csv")
    user.settle()
    (message,) = [each for each in user.dialog().findChildren(QLabel) if "gone" in each.text()]
    assert message.textFormat() == Qt.TextFormat.PlainText
    assert "<b>gone&.csv" in message.text()
