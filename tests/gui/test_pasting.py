"""A pasted block lands where its headings and dates say, or nowhere."""

import pytest
from PySide6.QtWidgets import QApplication

from tests.gui import sheets

# Alder has gaps in rows 10 and 11, which are November and December 2019, and Birch in 46 and 47.
BOTH = {(10, 0): 0.01, (11, 0): 0.02}
PANEL = [
    ("1\n2", BOTH, "Set 2 cells"),
    ("n/a\n2", {(11, 0): 0.02}, "1 blank"),
    ("Alder\n1\n2", BOTH, "Set 2 cells"),
    ("\n ALDER \n1\n2", BOTH, "Set 2 cells"),
    ("Zeta\tAlder\n8\t1\n9\t2", BOTH, "2 under a heading that the sheet lacks (“Zeta”)"),
    ("2019-12-31\t2\n2019-11-30\t1", BOTH, "Set 2 cells"),
    ("31/12/2019\t2\n30/11/2019\t1", BOTH, "Set 2 cells"),
    ("20191231\t2\n20191130\t1", BOTH, "Set 2 cells"),
    ("Alder\tAs of\n2\tDec 2019\n1\tNov 2019", BOTH, "Set 2 cells"),
    ("Month\tAlder\n201912\t2\n201911\t1", BOTH, "Set 2 cells"),
    ("\tZeta\tBirch\n2022-12-31\t8\t3", {(47, 1): 0.03}, "1 under a heading"),
    ("2031-01-31\t8\n2019-12-31\t2", {(11, 0): 0.02}, "1 outside the sheet’s dates"),
    ("2019-11-30\t8\n2019-11-30\t9\n2019-12-31\t2", {(11, 0): 0.02}, "dates that are repeated"),
    ("Zeta\n1\n2", {}, "No column is called “Zeta”"),
    ("Zeta\t2024\n1\t2", {}, "No column is called “Zeta”"),
    ("Date\tZeta\tYew\n2019-11-30\t1\t2", {}, "No column is called “Zeta”"),
    ("Date\t1001\n2019-11-30\t1", {}, "No column is called “1001”"),
    ("\t1001\n2019-11-30\t1", {}, "No column is called “1001”"),
    ("Returns\nDate\tAlder\n2019-11-30\t1", {}, "Nothing was pasted"),
    ("Zeta\t1\t2\nYew\t3\t4", {}, "No column is called “Zeta”"),
    ("\t2019-11-30\t2019-12-31\nBirch\t1\t2", {}, "Nothing was pasted"),
    ("Date\tFund\tValue\n2019-11-30\tBirch\t1", {}, "No column is called “Fund”"),
    ("2019-11-30\tBirch\t1", {}, "Nothing was pasted"),
    ("Alder\tAlder\n1\t2", {}, "Two pasted columns are called “Alder”"),
    ("2031-01-31\t1\n2031-02-28\t2", {}, "None of the pasted dates is in the sheet"),
    ("Date\tAlder\n01/02/2019\t1", {}, "the day or the month first"),
    ("Week\tAlder\n1\t1\n2\t2", {}, "No row is called “1”"),
    ("Date\tAlder\nR1.11\t1\nR1.12\t2", {}, "No row is called “R1.11”"),
]  # fmt: skip

# Staff has gaps in rows 4 and 17.
TABLE = [
    ((4, 3), "Staff\n7", {(4, 3): 7}, "Set 1 cell"),
    ((4, 3), "Heads\n7\n8", {}, "No column is called “Heads”"),
    ((4, 3), "Firm\tStaff\nF17\t7\nF99\t8", {(17, 3): 7}, "1 outside the sheet’s “Firm” values"),
    ((4, 3), "Client\tStaff\nAcme\t7", {}, "No row is called “Acme”"),
    ((4, 1), "north\nSouth", {(4, 1): "North", (5, 1): "South"}, "Set 2 cells"),
    ((4, 1), "West\nWest", {(4, 1): "West", (5, 1): "West"}, "Set 2 cells"),
    ((4, 1), "Area\nSouth", {}, "No column is called “Area”"),
]


def assert_pastes(user, cell, text, expected, words):
    user.click_cell(*cell)
    QApplication.clipboard().setText(text)
    user.press("Ctrl+V")
    assert words in user.workspace.sheet.remark.text, text
    assert user.document.corrections == pytest.approx(expected), text
    user.document.uncorrect(list(expected))


def test_blocks_pasted_into_a_panel(user):
    user.open(sheets.funds())
    for case in PANEL:
        assert_pastes(user, (10, 0), *case)


def test_blocks_pasted_into_a_table(user):
    head, *lines = sheets.table().splitlines()
    lines[4:6] = ["," + line.partition(",")[2] for line in lines[4:6]]
    user.open("\n".join([f"Firm,{head}", *(f"F{at},{line}" for at, line in enumerate(lines))]))
    for case in TABLE:
        assert_pastes(user, *case)
