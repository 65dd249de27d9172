"""The names of the files that can be read, and of their lists of fills. Light to import."""

import os
from pathlib import Path

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *_WORKBOOKS, ".parquet", ".pq")
PASTED = "Pasted cells"


def name_parts(path: Path) -> tuple[str, str, str]:
    """Such as "funds", ".csv" and ".gz"."""
    packing = path.suffix if path.suffix.lower() == ".gz" else ""
    inner = Path(path.stem) if packing else path
    return inner.stem, inner.suffix, packing


def stem_of(name: str | Path) -> str:
    return name_parts(Path(name))[0]


def list_names(path: Path) -> tuple[Path, Path]:
    """The usual name of a text or Parquet export's list of fills, and the one with its format."""
    return path.with_name(f"{stem_of(path)}.fills.csv"), path.with_name(f"{path.name}.fills.csv")


def list_beside(path: Path) -> Path:
    usual, in_full = list_names(path)
    return in_full if os.path.lexists(in_full) else usual
