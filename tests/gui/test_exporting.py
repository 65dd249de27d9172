import threading

import openpyxl
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication, QFileDialog

from nsom_engine import writing
from tests.gui import sheets


@pytest.fixture
def source(user):
    path = user.open(sheets.funds())
    user.fill("Column mean")
    return path


def export_to(user, path):
    user.click(user.setup.export_button)
    user.name_file(path)


def test_open_fill_export_and_open_the_export(user, source):
    user.click(user.setup.export_button)
    suggested = writing.suggested_path(user.document.sheet)
    assert user.dialog(QFileDialog).selectedFiles() == [suggested.as_posix()]
    user.name_file(suggested)
    assert user.notices[0].startswith(f"Saved {suggested.name} and ")
    assert source.read_text() == sheets.funds()
    user.window.opener.open(suggested)
    user.settle()
    assert user.legend == ["Earlier fill 7", "Left blank 14"]
    assert user.notices[0].startswith("7 cells of this file hold an earlier fill")
    user.fill()
    assert "Earlier fill 7" not in user.legend and user.outcome.startswith("Filled 7 cells")


def test_a_random_draw_is_not_carried_to_the_next_file(user, source):
    user.document.results.keep_risk(True)
    user.settle()
    user.window.opener.open_example()
    user.settle()
    assert user.document.sheet.path is None and not user.document.results.keeps_risk


def test_nothing_can_be_exported_before_the_gaps_are_filled(user):
    user.open(sheets.funds())
    commands = user.window.commands
    assert not any(
        c.isEnabled() for c in (commands.export, commands.copy, *commands.clean.values())
    )


@pytest.mark.parametrize(
    ("suffix", "read"),
    [(".xlsx", pd.read_excel), (".csv", pd.read_csv), (".parquet", pd.read_parquet)],
)
def test_a_clean_table_in_each_format(user, source, suffix, read):
    user.window.commands.clean[suffix].trigger()
    user.name_file(user.folder / "clean v1.2")
    assert read(user.folder / f"clean v1.2{suffix}")["Alder"].notna().all()


def test_a_sheet_with_nothing_missing_can_still_be_saved_as_a_workbook(user):
    user.open(sheets.as_csv(sheets.fund_returns().iloc[:, 4:]))
    user.window.commands.clean[".xlsx"].trigger()
    user.name_file(user.folder / "whole.xlsx")
    assert openpyxl.load_workbook(user.folder / "whole.xlsx").worksheets[0]["B1"].value == "Elm"


def test_the_completed_table_goes_to_the_clipboard(user, source):
    user.press("Ctrl+Shift+C")
    lines = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    assert lines[0][1:] == sheets.NAMES
    assert lines[4][1] != ""


@pytest.mark.parametrize("keeps_risk", [False, True])
def test_a_value_set_by_hand_is_in_every_draw(user, source, keeps_risk):
    user.document.results.keep_risk(keeps_risk)
    user.document.correct({(3, 0): 0.0123})
    user.settle()
    user.window.exporter.save_draws(user.folder / "out.csv", 2)
    user.settle()
    first, second = (pd.read_csv(each) for each in writing.draw_paths(user.folder / "out.csv", 2))
    assert first["Alder"][3] == second["Alder"][3] == "1.23%"
    assert first["Alder"][10] != second["Alder"][10]


def test_a_value_set_by_hand_is_exported_though_nothing_needed_filling(user):
    user.open(sheets.as_csv(sheets.fund_returns().iloc[:, 2:]))
    user.document.correct({(0, 0): 0.0123})
    user.window.exporter.save(user.folder / "out.csv", clean=False)
    user.settle()
    assert pd.read_csv(user.folder / "out.csv")["Cedar"][0] == "1.23%"


def test_the_source_is_replaced_only_after_a_yes(user, source):
    export_to(user, source)
    assert "the file that you opened" in user.dialog().text()
    assert user.dialog().defaultButton().text().endswith("Cancel")
    user.answer("Cancel")
    assert source.read_text() == sheets.funds()
    export_to(user, source)
    user.answer("Replace the original")
    assert pd.read_csv(source)["Alder"].notna().all()


def test_another_file_is_replaced_only_after_a_yes(user, source):
    other = user.write("precious", "other.csv")
    export_to(user, user.folder / "other")
    assert other.read_text() == "precious"
    user.answer("Replace")
    assert other.read_text().startswith("Date,Alder")


def test_the_list_of_another_export_s_fills_is_replaced_only_after_a_yes(user, source):
    listing = user.write("precious", "out.fills.csv")
    user.window.exporter.save(user.folder / "out.parquet", clean=True)
    assert "out.fills.csv" in user.dialog().text()
    user.answer("Cancel")
    assert listing.read_text() == "precious"


@pytest.mark.parametrize("keys", ["Ctrl+E", "Ctrl+R"])
def test_a_value_that_is_still_being_typed_counts(user, source, keys):
    user.click_cell(3, 0)
    user.workspace.sheet.type_over("9")
    user.press(keys)
    assert user.dialogs(QFileDialog) and user.document.corrections == {(3, 0): 0.09}


def test_a_place_that_cannot_be_written_is_explained_and_the_fills_stay(user, source):
    user.window.exporter.save(source / "inside a file.csv", clean=False)
    user.settle()
    assert user.dialog().text().startswith("The sheet could not be exported.")
    assert user.document.current is not None


def test_quitting_during_an_export_asks_first(user, source, monkeypatch):
    def endless(*_, progress, **__):
        while not threading.Event().wait(0.005):
            progress.check()

    monkeypatch.setattr(writing, "write", endless)
    user.window.exporter.save(user.folder / "out.csv", clean=False)
    assert not user.window.commands.open.isEnabled()
    assert not user.window.close()
    user.answer("Quit anyway")
    assert not user.window.isVisible()
