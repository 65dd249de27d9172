import json
from pathlib import Path

import pytest

from nsom_engine import write
from nsom_engine.imputation import pipeline
from nsom_engine.projects import open_project
from nsom_engine.writing import suggested_path
from tests.files.projects.making import STORED, contents_of

PATHS = sorted(Path(__file__).parent.glob("format-*/*.nsom"))


def test_the_current_format_has_stored_projects():
    assert sum(path.parent == STORED for path in PATHS) == 4


@pytest.mark.parametrize("path", PATHS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_project_that_an_earlier_build_saved_opens_whole(path, tmp_path, monkeypatch):
    for refitting in ("prepare_method", "draw_from"):
        monkeypatch.delattr(pipeline, refitting)
    project = open_project(path)
    assert contents_of(project) == json.loads(path.with_suffix(".json").read_text())
    assert project.result.settings == project.settings
    assert write(project.sheet, project.result, tmp_path / suggested_path(project.sheet).name)
