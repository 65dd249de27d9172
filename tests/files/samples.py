"""Small made-up sheets, and the ways in which the tests read and fill them."""

import io
import re
import shutil
import subprocess
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nsom_engine import impute
from nsom_engine.reading import ReadOptions, Source, read, read_source
from nsom_engine.writing import suggested_path, write

NAMES = ["Alder", "Birch", "Cedar"]


def returns(periods=14, start="2019-01-31", freq="ME", seed=0):
    """A panel with two inner gaps."""
    values = np.random.default_rng(seed).normal(0.005, 0.02, (periods, len(NAMES))).round(4)
    values[2, 1] = values[5, 0] = np.nan
    return pd.DataFrame(values, pd.date_range(start, periods=periods, freq=freq, unit="us"), NAMES)


def lines_of(frame, date="%Y-%m-%d", number="{:.4f}", gap="", delimiter=","):
    """The data lines of a panel. `date` and `number` are formats or functions."""
    spell_date = date if callable(date) else lambda day: day.strftime(date)
    spell = number if callable(number) else number.format
    return [
        delimiter.join([spell_date(day), *(gap if np.isnan(v) else spell(v) for v in values)])
        for day, values in zip(frame.index, frame.to_numpy().tolist(), strict=True)
    ]


def text_of(frame, above=(), below=(), header=None, delimiter=",", **notation):
    header = [delimiter.join(["Date", *frame.columns])] if header is None else header
    lines = lines_of(frame, delimiter=delimiter, **notation)
    return "\n".join([*above, *header, *lines, *below]) + "\n"


def sheet_of(content, name="funds.csv", **options):
    data = content.encode() if isinstance(content, str) else content
    return read_source(Source.from_bytes(data, name), ReadOptions(**options))


def workbook_of(edit=None, **sheets):
    """The bytes of an xlsx file, from each sheet's rows."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append([None if value != value else value for value in row])
    if edit:
        edit(book)
    book.save(output := io.BytesIO())
    return output.getvalue()


def rows_of(frame):
    cells = frame.to_numpy().tolist()
    days = frame.index.to_pydatetime()
    return [["Date", *frame.columns], *([day, *row] for day, row in zip(days, cells, strict=True))]


def filled(sheet, edges="all"):
    return impute(sheet.frame, "interpolate", edges=edges, locked=sheet.locked, roles=sheet.roles)


def assert_reads_as(sheet, expected):
    """The frame is exactly this, and so it is when read again with the resolved options."""
    for frame in (sheet.frame, read_source(sheet.source, sheet.options).frame):
        pd.testing.assert_frame_equal(
            frame, expected, check_names=False, check_freq=False, check_exact=True
        )


def read_back(path, *options, **overrides):
    """An export as any other program sees it: with its fills among the values."""
    return read(path, *options, earlier_fills=False, **overrides)


def said(sheet):
    return " ".join(sheet.notes)


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited_part(data, part, pattern, replacement):
    """A workbook with a regular expression replaced in one of its parts."""
    parts = parts_of(data)
    parts[part], changes = re.subn(pattern, replacement, parts[part])
    assert changes
    return zip_of(parts)


def zip_of(parts):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return output.getvalue()


def converted(data, kind, folder):
    """The path of a workbook after LibreOffice has opened it and saved it as `kind`."""
    if not (office := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    (source := folder / "book.xlsx").write_bytes(data)
    profile = f"-env:UserInstallation={(folder.parent / 'office').as_uri()}"
    command = [
        office,
        profile,
        "--headless",
        "--convert-to",
        kind,
        "--outdir",
        folder / "saved",
        source,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=180)
    return folder / "saved" / f"book.{kind}"


def exported(sheet, folder, name=None, completion=None, **choices):
    """The paths that an export writes."""
    path = folder / (name or suggested_path(sheet).name)
    return write(sheet, completion or filled(sheet), path, **choices)
