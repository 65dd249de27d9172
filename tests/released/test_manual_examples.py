"""The manual's examples run, as they are today and as they were released."""

import ast
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

from tests.released import sheets
from tests.released.program import ROOT, nsom_fill

EXAMPLE = "resources/examples/synthetic_fund_returns.csv"
TODAY = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/architecture.md"})]
RELEASED = sorted(Path(__file__).with_name("examples-0.1.0").glob("*.md"))


def _blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def _commands(page):
    lines = "".join(_blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith("nsom-fill ")]


def _by_page(examples_in):
    """A page's examples build on each other. Those of an unchanged page run once."""
    pages = {tuple(examples_in(page)): page for page in RELEASED + TODAY}
    return [
        pytest.param(examples, id=f"{page.parent.name}/{page.name}")
        for examples, page in pages.items()
        if examples
    ]


def _table():
    return sheets.with_gaps(sheets.table(80)).assign(price=sheets.table(80)["spend"] * 3)


@pytest.fixture(autouse=True)
def files_that_the_examples_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("clients", Path(EXAMPLE).parent):
        Path(folder).mkdir(parents=True)
    shutil.copy(ROOT / EXAMPLE, EXAMPLE)
    funds = sheets.with_gaps(sheets.returns(37, 5), 0.15)
    funds[:-1].to_csv("january.csv")
    funds.fillna({"Fund 2": 0.01}).to_csv("february.csv")
    funds.to_excel("funds.xlsx", sheet_name="Returns")
    for seed, client in enumerate(("north", "south")):
        sheets.with_gaps(sheets.returns(36, 5, seed), 0.15).to_csv(f"clients/{client}.csv")
    for name in ("table.csv", "customers.csv"):
        _table().to_csv(name, index=False)


def _assert_is_export(path):
    if path.suffix == ".xlsx":
        book = pd.read_excel(path, sheet_name=None, engine="calamine")
        listed, table = book.pop("NSOM fills"), next(iter(book.values()))
    else:
        listed, table = pd.read_csv(path.with_suffix(".fills.csv")), pd.read_csv(path)
    assert len(listed)
    # Blanks at a series' ends may stay; no example leaves one between two values.
    assert not (table.isna() & table.ffill().notna() & table.bfill().notna()).any(axis=None)


def _assert_is_written(path):
    if path.suffix == ".nsom":
        assert nsom_fill(path, "-o", f"reopened {path.stem}.csv", "--clean") == 0
    elif path.suffix in (".csv", ".xlsx"):
        _assert_is_export(path)
    else:
        assert path.stat().st_size


def _promised_by(words):
    source, flags = Path(words[0]), dict(pairwise(words))
    output, project = flags.get("-o"), flags.get("--project")
    if not source.is_dir():
        usual = source.with_suffix(f".filled{source.suffix}")
        return [Path(path) for path in (output or usual, project) if path]
    stems = [path.stem for path in source.glob("*.csv") if "." not in path.stem]
    projects = [Path(project, f"{stem}.nsom") for stem in stems if project]
    return projects + [Path(output or source, f"{stem}.filled.csv") for stem in stems]


def test_the_examples_are_found():
    assert sum(len(_blocks(page, "python")) for page in RELEASED) == 7
    assert sum(len(_commands(page)) for page in RELEASED) == 9
    assert any(_blocks(page, "python") for page in TODAY) and any(map(_commands, TODAY))


@pytest.mark.parametrize("lines", _by_page(_commands))
def test_the_commands_write_what_they_name(lines):
    for line in lines:
        words = shlex.split(line, comments=True)[1:]
        promised = _promised_by(words)
        earlier = {path: path.stat().st_mtime_ns for path in promised if path.exists()}
        assert nsom_fill(*words) == 0, line
        for path in promised:
            assert path.stat().st_mtime_ns != earlier.get(path), line
            _assert_is_written(path)


@pytest.mark.parametrize("blocks", _by_page(lambda page: _blocks(page, "python")))
def test_the_programs_write_what_they_name(blocks):
    names = {"frame": _table()}
    for block in blocks:
        exec(block, names)
        for node in ast.walk(ast.parse(block)):
            match node:
                case ast.Call(
                    func=ast.Attribute(attr="write") | ast.Name(id="write" | "save_project"),
                    args=[*_, ast.Constant(value=str(path))],
                ):
                    _assert_is_written(Path(path))
    if "result" in names:
        assert names["result"].filled.any(axis=None)
