from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter

from nsom_gui.common.theme import DARK, LIGHT, theme
from nsom_gui.document.marks import Mark, MarkPainter
from nsom_gui.plots.axes import Axis
from nsom_gui.plots.dense import outline
from nsom_gui.plots.grids import sequential_colours
from nsom_gui.plots.plot import Plot
from tests.gui import sheets
from tests.gui.test_panels import fill_with_maps, visit_every_view


def luminance(colour):
    light = np.array(QColor(colour).getRgbF()[:3])
    linear = np.where(light <= 0.04045, light / 12.92, ((light + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_text_has_the_contrast_that_wcag_asks(colours):
    inks, grounds = (colours.text, colours.muted, colours.accent), (colours.base, colours.window)
    pairs = [(ink, ground) for ink in inks for ground in grounds]
    for pair in (*pairs, (colours.on_accent, colours.accent)):
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair


def test_marks_differ_by_shape_and_not_only_by_colour(qapp):
    def shape(mark):
        image = QImage(40, 20, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            MarkPainter(LIGHT).paint(painter, QRect(0, 0, 40, 20), mark)
        pixels = [image.pixel(x, y) for x in range(40) for y in range(20)]
        ground = max(set(pixels), key=pixels.count)
        return [pixel == ground for pixel in pixels]

    # An out-of-date fill has a fill's corner, and its figure is struck out.
    shapes = [shape(mark) for mark in Mark if mark != Mark.OUT_OF_DATE]
    assert all(one != other for one, other in combinations(shapes, 2))


def test_the_dark_theme_reaches_the_sheet_and_the_plots_and_is_remembered(launch):
    user = launch()
    user.open(sheets.funds())
    user.show_panel(user.workspace.series)
    user.window.commands.appearances["dark"].trigger()
    user.settle()
    for widget in (user.sheet.viewport(), user.workspace.series.plot.canvas):
        image = widget.grab().toImage()
        assert image.pixelColor(image.width() - 2, 2).name() == DARK.base
    user.window.close()
    theme().choose("light")
    assert launch().window.commands.appearances["dark"].isChecked()
    assert theme().colours is DARK


def test_the_window_fits_a_small_screen_whatever_the_names(user):
    names = [f"{name} {'Global Opportunities ' * 20}" for name in sheets.NAMES]
    fill_with_maps(user, sheets.funds(names))
    user.press("Ctrl+A")
    for _ in visit_every_view(user):
        needed = user.window.minimumSizeHint()
        assert needed.width() <= 1280 and needed.height() <= 680


def test_small_numbers_on_an_axis_are_never_rescaled(qtbot):
    plot = Plot()
    qtbot.addWidget(plot)
    for _ in range(2):
        plot.begin("Title", "Across", "Up")
        plot.draw_grid(np.array([[0.002, 0.006]]), sequential_colours(), "Meaning", (0.002, 0.006))
        plot.view.setRange(xRange=(1e10, 9e10), yRange=(0.002, 0.006))
    axes = [each for each in plot.canvas.scene().items() if hasattr(each, "autoSIPrefixScale")]
    assert {axis.autoSIPrefixScale for axis in axes} == {1}


def test_a_long_line_is_thinned_without_losing_a_peak_or_a_hole():
    x, y = np.arange(30_000.0), np.zeros(30_000)
    y[[777, 20_001]], y[9000:12_000] = [50, -40], np.nan
    across, up = outline(x, y, 0, 30_000)
    assert len(up) < 2000 and (np.nanmin(up), np.nanmax(up)) == (-40, 50)
    assert np.isnan(up[(across > 9100) & (across < 11_900)]).all()
    np.testing.assert_array_equal(outline(x, y, 700, 800)[1], y[699:801])


@pytest.mark.parametrize("span", [(0.0073921, 0.0073995), (-0.3, 0.4), (0, 4e9), (1, 30_000)])
def test_an_axis_s_labels_are_true_and_never_overlap(qapp, span):
    axis, pixels = Axis("bottom"), 300
    ((spacing, values),) = axis.tickValues(*span, pixels)
    labels = axis.tickStrings(values, 1, spacing)
    assert len(labels) >= 2
    assert [float(label.replace(",", "")) for label in labels] == pytest.approx(values)
    widest = max(map(QFontMetrics(qapp.font()).horizontalAdvance, labels))
    assert widest < spacing / (span[1] - span[0]) * pixels
