"""The names of the files that can be read. Light to import."""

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
