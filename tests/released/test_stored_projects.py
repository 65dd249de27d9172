"""A project of a file that the release misread still gives what it gave when it was saved."""

import json
from functools import partial

import pytest

from tests.released.exports import STORED, exported

EXPECTED = {path.stem: json.loads(path.read_text()) for path in sorted(STORED.glob("*.json"))}
FILLED_AGAIN = ("no_result", "out_of_date")


def _cells(lines, number=float):
    def cell(text):
        try:
            return number(float(text))
        except ValueError:
            return text

    return [cell(text) for line in lines for text in line.removesuffix("\r").split(",")]


def _without_row_keys(lines):
    """The list of a table without dates has gained that last column."""
    is_keyed = lines[0].endswith(",row key")
    return [line.rpartition(",")[0] for line in lines] if is_keyed else lines


def test_no_stored_project_was_dropped():
    assert sorted(path.stem for path in STORED.glob("*.nsom")) == sorted(EXPECTED)
    assert len(EXPECTED) == 32


@pytest.mark.parametrize(
    ("name", "output"), [(name, output) for name in EXPECTED for output in EXPECTED[name]]
)
def test_a_project_is_exported_as_the_release_exported_it(name, output, tmp_path):
    found = exported(STORED / f"{name}.nsom", tmp_path / "written", output)
    expected = EXPECTED[name][output]
    assert list(found) == list(expected)
    found = {file: _without_row_keys(lines) for file, lines in found.items()}
    for file, lines in expected.items():
        if name in FILLED_AGAIN:  # on this processor, so the last digits may differ
            assert _cells(found[file]) == _cells(lines, partial(pytest.approx, rel=1e-4)), file
        else:
            assert found[file] == lines, file
