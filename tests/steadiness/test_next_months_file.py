"""Next month's file is seldom laid out just like this month's."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nsom_engine import Settings
from nsom_engine.imputation.pipeline import complete
from nsom_engine.projects import Project, carry_over
from nsom_engine.reading import ReadOptions, Source
from tests.engine import sheets
from tests.files import samples

TRUTH = sheets.returns(39, 5).round(4)
WAYS = {
    "across": lambda frame: frame.T.to_csv(),
    "long": lambda frame: frame.stack().dropna().rename_axis(["Date", "Fund"]).to_csv(),
    "a workbook": lambda frame: samples.workbook_of(A=[["Report"], [], *samples.rows_of(frame)]),
    "pasted": lambda frame: frame.to_csv(sep="\t"),
    "first of the month": lambda frame: frame.to_period().to_timestamp().to_csv(),
    "a repeated date": lambda frame: pd.concat([frame[:5], frame[4:]])[::-1].to_csv(),
    "a repeated name": lambda frame: frame.rename(columns={"Fund 4": "Fund 0"}).to_csv(),
    "capitals": lambda frame: frame.rename(columns=str.upper).to_csv(),
    "more decimals": lambda frame: (frame + 2e-5).round(6).to_csv(),
    "a rolling window": lambda frame: frame[-30:].to_csv(),
}


def project_of(text, **settings):
    sheet = samples.sheet_of(text)
    chosen = Settings("mean", roles=sheet.roles, **settings)
    return Project(sheet, ReadOptions(), chosen, {}, complete(sheet.dataset, chosen))


def carried_to(content, project):
    data = content.encode() if isinstance(content, str) else content
    return carry_over(project, Source.from_bytes(data, "next.csv"))


@pytest.mark.parametrize("way", WAYS)
def test_edits_and_late_reports_are_found_again(way):
    january, february = TRUTH[:36].copy(), TRUTH[:37].copy()
    january.iloc[35, 1] = january.iloc[10, 3] = february.iloc[10, 3] = np.nan
    project = replace(project_of(january.to_csv()), corrections={(10, 3): 0.02})
    if way in ("across", "a workbook", "pasted"):
        project = replace(project, options=project.sheet.options)
    carried = carried_to(WAYS[way](february), project)
    frame, ((row, column),) = carried.project.sheet.frame, carried.project.corrections
    assert (f"{frame.index[row]:%Y-%m}", frame.columns[column].lower()) == ("2015-11", "fund 3")
    (late,) = carried.revisions
    assert late.reported == pytest.approx(TRUTH.iat[35, 1], abs=3e-5)


def test_a_quarterly_reporter_that_turns_monthly_can_be_filled():
    project = project_of(TRUTH[:36].assign(Q=TRUTH.iloc[2::3, 0]).to_csv(), covers={5: 3})
    still = carried_to(TRUTH.assign(Q=TRUTH.iloc[2::3, 0]).iloc[:, ::-1].to_csv(), project)
    assert still.project.settings.covers == {0: 3}
    monthly = carried_to(TRUTH.assign(Q=TRUTH.iloc[:, 0]).to_csv(), project)
    assert not monthly.project.settings.covers
    assert "No longer reporting on the same rhythm: Q." in monthly.notes


def test_another_table_whose_rows_agree_by_chance_gets_no_edits():
    one, other = (
        pd.DataFrame(np.random.default_rng(seed).integers(0, 2, (60, 3)), columns=list("abc"))
        for seed in (0, 1)
    )
    holes = sheets.with_holes(one).isna()
    project = project_of(one.mask(holes).to_csv(index=False))
    edits = dict.fromkeys(map(tuple, np.argwhere(project.result.filled).tolist()), 1.0)
    carried = carried_to(other.mask(holes).to_csv(index=False), replace(project, corrections=edits))
    assert not carried.project.corrections


def test_a_column_that_changes_from_text_to_numbers_is_not_compared():
    table = sheets.table(40).round(3)
    words = sheets.with_holes(table.assign(large=np.where(table["large"], "big", "small")))
    carried = carried_to(table.to_csv(index=False), project_of(words.to_csv(index=False)))
    assert len(carried.revisions) == words.iloc[:, :5].isna().sum().sum()
