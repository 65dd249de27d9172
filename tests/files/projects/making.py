"""Makes the stored projects, and beside each the values that it must give back.

    python -m tests.files.projects.making

They stand for files that users have saved. Run this only to add those of a new format version.
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from nsom_engine import ClusterSettings, Settings, read
from nsom_engine.explaining import explain
from nsom_engine.imputation.pipeline import complete
from nsom_engine.projects import Project, save_project
from nsom_engine.projects.archive import FORMAT_VERSION
from nsom_engine.reading import ReadOptions
from tests.engine import sheets
from tests.files import samples

STORED = Path(__file__).parent / f"format-{FORMAT_VERSION}"


def contents_of(project):
    """As JSON would give them back."""
    result = project.result.corrected(project.corrections)
    shown = result.drawn(project.settings.seed) if project.keeps_risk else result
    filled = project.result.filled.to_numpy()
    story = explain(result, *np.argwhere(filled)[-1].tolist())
    contents = {
        "source": project.sheet.source.checksum,
        "method": project.settings.method,
        "names": list(shown.frame.columns),
        "fills": shown.frame.to_numpy(object)[filled].tolist(),
        "reasons": result.status[filled].tolist(),
        "ends": [end.to_numpy()[filled].tolist() for end in (result.lower, result.upper)],
        "added": {str(new.name): new.tolist() for new in shown.added.values()},
        "errors": {score.title: score.scaled_error for score in result.evidence.ranking.scores},
        "weights": {vote.title: vote.weight for vote in story.votes},
    }
    return json.loads(json.dumps(contents), parse_constant=lambda _: None)


def _project(path, options=None, **settings):
    sheet = read(path, options)
    chosen = Settings(roles=sheet.roles, effort="quick", seed=3, **settings)
    result = complete(sheet.dataset, chosen)
    return Project(sheet, options or ReadOptions(), chosen, {}, result)


def _projects(folder):
    funds = sheets.with_holes(sheets.returns(24, 4)).round(4)
    funds.to_csv(folder / "funds.csv")
    yield "past", _project(folder / "funds.csv", past_only=True)

    funds.assign(Quarterly=sheets.returns(24, 1, 3).round(4).iloc[2::3, 0]).to_csv(folder / "q.csv")
    edits = {"covers": {4: 3}, "distrusted": frozenset({(0, 2)}), "bounds": {1: (-0.1, None)}}
    panel = _project(folder / "q.csv", **edits)
    first, second = map(tuple, np.argwhere(funds.isna().to_numpy())[:2].tolist())
    yield "panel", replace(panel, corrections={first: 0.0123, second: None}, keeps_risk=True)

    table = sheets.table(40).round(2)
    table["large"] = np.where(table["large"], "très grand", "small")
    sheets.with_holes(table).to_csv(folder / "table.csv", index=False, sep=";", decimal=",")
    yield "table", _project(folder / "table.csv", method="gmm", clusters=ClusterSettings(count=2))

    navs = samples.rows_of(sheets.with_holes(sheets.navs(24, 4)).round(2))
    (folder / "navs.xlsx").write_bytes(samples.workbook_of(Cover=[["NAVs"]], NAVs=navs))
    yield "workbook", _project(folder / "navs.xlsx", ReadOptions("NAVs"), method="nested-som")


if __name__ == "__main__":
    STORED.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        for name, project in _projects(Path(scratch)):
            (STORED / f"{name}.json").write_text(json.dumps(contents_of(project)) + "\n")
            save_project(project, STORED / f"{name}.nsom")
