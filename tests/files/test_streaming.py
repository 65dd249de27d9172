import gzip
import re

import numpy as np
import pandas as pd
import pytest

from nsom_engine import impute, read
from nsom_engine import streaming as pieces
from nsom_engine.cli.main import main
from nsom_engine.reading.cells.addresses import position_of
from nsom_engine.support import memory
from nsom_engine.support.errors import TooLarge
from tests.engine import sheets
from tests.files.samples import read_back


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE", 9000)
    monkeypatch.setattr(pieces, "_SAMPLE_ROWS", 600)
    monkeypatch.setattr(pieces, "bytes_left", lambda: 1000)


def customers():
    truth = sheets.table(1500).round(3)
    truth["large"] = np.where(truth["large"], "très grand", "small")
    truth["note"] = [f'line {n}\n"two", more' if n % 7 else f"5 pipe {n}" for n in range(1500)]
    gappy = sheets.with_holes(truth).assign(note=truth["note"])
    gappy.iloc[300:700, 3] = np.nan
    return truth, gappy


@pytest.mark.parametrize(
    ("name", "style"),
    [
        ("a.csv", {}),
        ("a.csv", {"sep": ";", "decimal": ",", "encoding": "cp1252", "lineterminator": "\r\n"}),
        ("a.csv", {"encoding": "utf-8-sig"}),
        ("a.csv.gz", {}),
    ],
)
def test_a_table_streams_through_with_only_its_gaps_changed(name, style, tmp_path, capsys):
    truth, gappy = customers()
    gappy.to_csv(source := tmp_path / name, index=False, **style)
    assert main([str(source), "--method", "gmm", "-o", str(tmp_path / f"out-{name}")]) == 0
    assert f"Filled {gappy.isna().sum().sum():,} cells in pieces" in capsys.readouterr().out
    sheet = read_back(tmp_path / f"out-{name}")
    filled, holes = sheet.frame, gappy.isna()
    assert filled.notna().all(axis=None)
    assert filled.mask(holes).equals(read(source).frame)
    errors = (filled["size"] - truth["size"])[holes["size"]]
    assert errors.std() < 0.4 * truth["size"].std()

    listed = pd.read_csv(tmp_path / "out-a.fills.csv", dtype={"value": str})
    assert len(listed) == holes.sum().sum()
    for cell, row, column, value in listed.iloc[::37, :4].itertuples(index=False):
        assert position_of(cell) == (row, filled.columns.get_loc(column))
        assert filled[column][row - 1] == (value if column == "large" else float(value))
    content = (tmp_path / f"out-{name}").read_bytes()
    assert (gzip.decompress(content) if name.endswith("gz") else content).count(b"angle") == 1


def as_people_save_them():
    frame = sheets.table(900).round(3)
    frame["large"] = np.where(frame["large"], "big", "small")
    frame = sheets.with_holes(frame)
    text = frame.to_csv(index=False)

    def with_cells(column, rows, values, **style):
        changed = frame.assign(rare=np.nan).astype(object)
        changed.loc[rows, column] = values
        return changed.dropna(axis=1, how="all").to_csv(index=False, **style)

    measured = (frame["size"].fillna(frame["size"].mean()) + np.arange(900) % 7 / 70)[500:560]
    return {
        "title, total and footer": f"Customers\n\n{text}Total,1,2,3,4,\n\nSource: us\n",
        "blank lines": text.replace("\n", "\n\n"),
        "short lines": re.sub(",+\n", "\n", text),
        "an ID": frame.rename_axis("ID").to_csv(),
        "a rare code": with_cells("size", 700, -999),
        "a sparse category": with_cells("rare", slice(500, 559), ["a", "b"] * 30),
        "figures among categories": with_cells("large", slice(200, 500), "3"),
        "no header": with_cells("rare", slice(500, 559), measured, header=False),
    }


@pytest.mark.parametrize("way", as_people_save_them())
def test_a_streamed_copy_has_the_same_cells_filled_as_a_whole_one(way, tmp_path, monkeypatch):
    (source := tmp_path / "a.csv").write_text(as_people_save_them()[way])
    places = []
    for name, memory_left in (("whole", 1e12), ("streamed", 1000)):
        monkeypatch.setattr(pieces, "bytes_left", lambda left=memory_left: left)
        monkeypatch.setattr(pieces, "_SAMPLE_ROWS", 300)
        output = tmp_path / f"{name}.csv"
        assert main([str(source), "--method", "kmeans", "--clusters", "2", "-o", str(output)]) == 0
        places.append(pd.read_csv(tmp_path / f"{name}.fills.csv").iloc[:, :3])
    assert places[0].equals(places[1])
    before, after = (
        pd.read_csv(path, names=range(8), dtype=str, skip_blank_lines=False)
        for path in (source, output)
    )
    changed = np.argwhere(before.fillna("") != after.fillna("")).tolist()
    assert changed == [list(position_of(cell)) for cell in places[1].iloc[:, 0]]


def test_a_stray_quote_ends_no_line_and_a_quoted_line_end_is_kept():
    lines = [b'1,5" pipe\n', b'2,"a\n""b""\nc"\n', b"3,x\n", b'4,"open\nstill']
    assert pieces._lines(b"".join(lines)) == lines


def test_a_dated_sheet_streams_only_if_it_is_called_a_table(tmp_path, capsys):
    sheets.with_holes(sheets.returns(400)).round(5).to_csv(source := tmp_path / "a.csv")
    assert main([str(source), "--method", "kmeans"]) == 1
    assert "--as table" in capsys.readouterr().err
    assert main([str(source), "--method", "kmeans", "--as", "table"]) == 0
    assert read_back(tmp_path / "a.filled.csv").frame.notna().all(axis=None)


def test_work_too_large_for_the_memory_is_refused_with_advice(tmp_path, capsys):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(75_000, 20)).round(2))
    frame = sheets.with_holes(frame.add_prefix("c"))
    with memory.allowing(1), pytest.raises(TooLarge, match=r"needs about \d+ MB .* kmeans"):
        impute(frame)
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert main([str(tmp_path / "a.csv"), "--memory", "1MB"]) == 1
    assert "Opening a.csv needs about" in capsys.readouterr().err
    assert memory.bytes_left() > 1e8
