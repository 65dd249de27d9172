"""Makes the stored projects of misread files, and beside each what `nsom-fill` writes from it.

Run it only with release 0.1.0 (commit 419174c), whose `pyproject.toml` and engine it must find:
copy this folder into a checkout of that commit, and there run

    python -m tests.released.make_projects

The projects stand for files that users have saved, so no later version may make them again.
"""

import json
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

from nsom_engine import impute, read, write
from nsom_engine.projects import Project, save_project
from nsom_engine.reading import ReadOptions, read_block
from tests.released import misread_files
from tests.released.exports import STORED, exported


def _filled(sheet, **settings):
    settings["percent"] = frozenset(np.flatnonzero(sheet.percent).tolist())
    result = impute(sheet.frame, roles=sheet.roles, locked=sheet.locked, effort="quick", **settings)
    return Project(sheet, ReadOptions(), result.settings, {}, result)


def _edited(project, value, keeps_risk=True):
    """With the first fill set by hand and the last rejected."""
    first, *_, last = map(tuple, np.argwhere(project.result.filled).tolist())
    if keeps_risk:
        project.result.drawn(project.settings.seed)  # a project stores the draw once it is made
    return replace(project, corrections={first: value, last: None}, keeps_risk=keeps_risk)


def _earlier_export():
    """Last month's export, in which a reported cell has since been emptied."""
    Path("funds.xlsx").write_bytes(misread_files.workbook())
    earlier = _filled(read("funds.xlsx"))
    write(earlier.sheet, earlier.result, "earlier_export.xlsx")
    book = openpyxl.load_workbook("earlier_export.xlsx")
    book["Returns"]["B17"] = None
    book.save("earlier_export.xlsx")
    return read("earlier_export.xlsx")


def _table_as_panel():
    """Read as a table, so that its dates are a column, and then filled as a panel."""
    random = np.random.default_rng(0)
    values = (random.normal(size=(40, 1)) + random.normal(size=(40, 4)) / 2).round(2) / 100
    values[[5, 17, 30], [0, 2, 1]] = np.nan
    dates = pd.date_range("2020-01-31", periods=40, freq="ME", name="Date")[::-1]
    pd.DataFrame(values, dates, list("ABCD")).to_csv("table_as_panel.csv", float_format="%.4f")
    project = _filled(read("table_as_panel.csv", layout="table"), layout="panel")
    project = replace(project, options=ReadOptions(layout="table"))
    return _edited(project, 0.0123)


def _projects():
    made = {}
    for name, maker in misread_files.FILES.items():
        content = maker(np.random.default_rng(0))
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        made[Path(name).stem] = _filled(read(name))
    weeks, dashes = made["iso_weeks"], made["accounting_dash"]
    return made | {
        "earlier_export": _filled(_earlier_export()),
        "table_as_panel": _table_as_panel(),
        "pasted": _filled(read_block(Path("hire_dates.csv").read_text().replace(",", "\t"))),
        "no_result": replace(weeks, settings=replace(weeks.settings, method="mean"), result=None),
        "out_of_date": replace(dashes, settings=replace(dashes.settings, method="interpolate")),
        "absent_cells_edited": _edited(made["absent_cells"], 0.0123),
        "key_as_series_edited": _edited(made["key_as_series"], 701.25),
        "many_categories": _edited(made["many_categories"], "County 3", keeps_risk=False),
        "minus_200_edited": _edited(
            _filled(made["minus_200_with_times"].sheet, distrusted={(8, 1), (9, 1)}, seed=5), 77
        ),
    }


def _store(name, project):
    path, suffix = STORED / f"{name}.nsom", Path(project.sheet.name).suffix or ".tsv"
    save_project(project, path)
    outputs = ["clean.csv"] + [f"copy{suffix}"] * (suffix not in (".xlsx", ".parquet"))
    expected = {output: exported(path, Path(f"{name} {output}"), output) for output in outputs}
    path.with_suffix(".json").write_text(json.dumps(expected, indent=0) + "\n")


if __name__ == "__main__":
    STORED.mkdir()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name, project in _projects().items():
            _store(name, project)
