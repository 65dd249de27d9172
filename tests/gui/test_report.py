import hashlib
import re
from itertools import pairwise

import numpy as np
import pytest
from lxml import html
from PySide6.QtGui import QFont, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from nsom_engine import __version__
from nsom_engine.projects import open_project
from nsom_engine.report import build_report, write_report
from nsom_engine.report.blocks import FigureRow, Heading, Table
from nsom_gui.common.theme import DARK, theme
from nsom_gui.plots.plot import Plot
from nsom_gui.report.pdf import paginate, strips_of
from tests.gui import sheets
from tests.gui.test_panels import fill_with_maps

MARKUP = "<b>P&L</b> 基金"


def filled(user, sheet=None, name="funds.csv", method="Column mean"):
    path = user.open(sheet or sheets.funds(), name)
    user.fill(method)
    return path


def web_report(user):
    path = user.folder / "report.html"
    user.window.reporter.save(path)
    user.settle()
    return html.fromstring(path.read_bytes())


def rows_of(page):
    return [[cell.text_content() for cell in row] for row in page.iter("tr")]


def test_a_report_records_the_input_the_outcome_and_every_change_by_hand(user):
    path = user.open(sheets.with_typing_error())
    user.document.distrust([(7, 4)], True)
    user.settle()
    user.fill("Column mean")
    own, refused, replacement = (user.cell(*cell) for cell in ((3, 0), (10, 0), (7, 4)))
    user.document.correct({(3, 0): 0.0777, (10, 0): None})
    page = web_report(user)
    rows = rows_of(page)
    assert ["SHA-256", hashlib.sha256(path.read_bytes()).hexdigest()] in rows
    assert ["Program", f"NSOM {__version__}"] in rows
    assert ["Left blank", "After the series ends", str(sheets.AFTER_CLOSURE), "2.1%"] in rows
    assert ["Alder", "2019-04-30", "B5", own, "7.77%"] in rows
    assert ["Alder", "2019-11-30", "B12", refused] in rows
    assert ["Elm", "2019-08-31", "F9", "1250.00%", replacement] in rows
    assert any("1250" in row[0] and row[1] == "Missing" for row in rows)
    assert page.find_class("lead")[0].text == user.outcome


def test_a_web_page_fetches_nothing_keeps_names_as_text_and_is_light_in_the_dark(user):
    theme().choose("dark")
    fill_with_maps(user, sheets.funds([MARKUP, *sheets.NAMES[1:]]))
    user.click_cell(5, 2)
    selection, plots = user.document.selection, user.window.findChildren(Plot)
    page = web_report(user)
    assert not page.xpath("//script | //link | //b | //*[@href]")
    assert MARKUP in {row[0] for row in rows_of(page)}
    assert {"The maps", "Risk before and after"} <= {each.text for each in page.iter("h2")}
    assert len(page.xpath("//svg")) >= 10 and MARKUP in page.xpath("//svg//text/text()")
    assert not page.xpath("//*[@src]") and DARK.text not in html.tostring(page, encoding="unicode")
    assert theme().colours is DARK
    assert (user.document.selection, user.window.findChildren(Plot)) == (selection, plots)


@pytest.mark.parametrize(
    ("sheet", "method", "words"),
    [
        (sheets.customers(), "K-means", "clusters of similar rows"),
        (sheets.navs(), "Interpolation", "→"),
        ("a,b\n1,2\n3,\n", "Column mean", "too little data"),
    ],
    ids=["table", "navs", "tiny"],
)
def test_other_sheets_and_methods_are_reported(user, sheet, method, words):
    filled(user, sheet, method=method)
    text = web_report(user).text_content()
    assert words in text and f"Method: {method}" in text


def test_settings_have_the_window_s_words_and_only_those_that_the_method_heeds(user):
    user.open(sheets.funds())
    user.document.change(bounds={1: (-0.05, None), 2: (-0.05, None)}, coverage=0.8)
    user.settle()
    user.fill("K-means")
    rows = rows_of(web_report(user))
    facts = dict(pair for row in rows for pair in zip(row[::2], row[1::2], strict=False))
    assert facts["Ranges hold"] == "80%" and facts["Found by"] == "Testing on known cells"
    assert facts["Reported late"] == "Filled" and facts["Dates in"] == "A"
    assert facts["Limits: -5% to none"] == "; ".join(sheets.NAMES[1:3])
    assert not {"Effort", "Passes", "Robust maps", "Shape"} & set(facts)


def test_a_draw_from_the_past_only_says_so_and_long_lists_say_where_they_stop(user):
    returns = sheets.fund_returns([f"Fund {number}" for number in range(40)])
    user.open(sheets.as_csv(returns))
    user.document.change(past_only=True, seed=7)
    user.document.results.keep_risk(True)
    user.settle()
    user.fill("Column mean")
    text = web_report(user).text_content()
    for words in ("after its own date", "a draw, with the seed 7", "lists 30 of 40 series"):
        assert words in text


def test_the_key_saves_a_pdf_of_a_current_result_only(user):
    user.open(sheets.table())
    action = user.window.reporter.action
    assert not action.isEnabled()
    user.fill("Column mean")
    user.press("Ctrl+R")
    user.name_file(user.folder / "audit")
    content = (user.folder / "audit.pdf").read_bytes()
    assert content.startswith(b"%PDF") and content.rstrip().endswith(b"%%EOF")
    assert len(re.findall(rb"/Type /Page\b", content)) >= 2
    assert any("audit.pdf" in notice for notice in user.notices)
    user.document.change(seed=1)
    assert not action.isEnabled()


def test_a_report_never_replaces_the_source(user):
    path = filled(user, name="funds.html")
    user.window.reporter.save(path)
    user.settle()
    assert "the file that was read" in user.dialog().text()
    assert path.read_text(encoding="utf-8") == sheets.funds()


@pytest.mark.parametrize("stage", ["Writing the report", "Laying out the pages"])
def test_a_cancelled_report_leaves_the_earlier_file(user, stage):
    filled(user, sheets.table())
    path, tasks = user.write("earlier", "report.pdf"), user.document.tasks
    tasks.advanced.connect(lambda update: update.stage == stage and tasks.cancel())
    user.window.reporter.save(path)
    user.settle()
    assert path.read_text() == "earlier" and not user.dialogs()
    assert not list(user.folder.glob("*.tmp"))


@pytest.mark.parametrize("height", range(260, 400, 20))
def test_pages_part_no_row_strand_no_heading_and_repeat_a_table_s_header(qapp, height):
    table = Table(("Name", "Figure"), [("word " * 40, "1"), *[("Alder", "2")] * 12])
    parts = [Heading("Title"), table] * 4
    strips = [strip for part in parts for strip in strips_of(part, QFont(), False)]
    edges = {edge for strip in strips for edge in (strip.top, strip.bottom)}
    pages = paginate(strips, height)
    assert len(strips) == 4 * (1 + 14) and len(pages) > 3
    for page in pages:
        (_, first), (down, last) = page[0], page[-1]
        assert down + last.height <= height and last.content.toPlainText() != "Title"
        assert first.top == min(each.top for each in strips if each.content is first.content)
        assert all({strip.top, strip.bottom} <= edges for _, strip in page)
    shown = sum(strip.height for page in pages for _, strip in page)
    repeated = sum(page[0][1].content is before[-1][1].content for before, page in pairwise(pages))
    assert shown == pytest.approx(sum(each.height for each in strips) + repeated * strips[1].height)


def test_the_window_s_web_page_is_the_engine_s(user):
    user.open(sheets.with_typing_error())
    user.document.results.keep_risk(True)
    user.fill("K-means")
    user.document.correct({(3, 0): 0.0777})
    web_report(user)
    write_report(open_project(user.save_project()), user.folder / "engine.html")
    ours, theirs = (
        re.sub(r"Made by .*|<!-- NSOM.*", "", (user.folder / name).read_text(encoding="utf-8"))
        for name in ("report.html", "engine.html")
    )
    assert ours == theirs and "7.77%" in ours and "a random draw" in ours


def test_qt_draws_every_figure_with_its_title_and_its_picture(user):
    fill_with_maps(user, sheets.funds([MARKUP, *sheets.NAMES[1:]]))
    blocks = build_report(user.document.project).blocks
    figures = [each for row in blocks if isinstance(row, FigureRow) for each in row.figures]
    assert len(figures) >= 10
    for each in figures:
        picture = QImage(each.width, each.height, QImage.Format.Format_RGBA8888)
        picture.fill("white")
        with QPainter(picture) as painter:
            QSvgRenderer(each.svg.encode()).render(painter)
        pixels = np.frombuffer(picture.constBits(), np.uint8).reshape(each.height, each.width, 4)
        is_inked = (pixels != 255).any(axis=2)
        assert is_inked[:16].mean() > 0.01
        assert is_inked[40:-60].mean() > (0.4 if "<image" in each.svg else 0.02), each.title
