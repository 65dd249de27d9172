"""The settings of a run, in words, for a workbook's list of fills."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

import pandas as pd

from nsom_engine import __version__
from nsom_engine.cluster_settings import ClusterSettings
from nsom_engine.methods import METHODS
from nsom_engine.reading.earlier_fills import COMPLETED_SHEET
from nsom_engine.results.completion import Completion
from nsom_engine.settings import Bounds
from nsom_engine.support.wording import counted
from nsom_engine.writing.fills import ExportedFills, Value


def listed_settings(fills: ExportedFills, table_sheet: str) -> list[tuple[str, Value]]:
    sheet, completion = fills.sheet, fills.completion
    about: list[tuple[str, Value]] = [
        ("program", f"NSOM {__version__}"),
        ("source", sheet.name),
        ("read as", sheet.summary),
        (COMPLETED_SHEET, table_sheet),
        ("cells filled", len(fills.rows) - (by_hand := int(fills.by_hand.sum()))),
    ]
    if fills.is_kept.any():
        about.append(("of which earlier fills", int((fills.is_kept & ~fills.by_hand).sum())))
    if completion.corrections or by_hand:
        about += [
            ("cells set by hand", by_hand),
            ("fills rejected", len(fills.rejected[0])),
            ("colours", "yellow: filled by NSOM; blue: set by hand"),
        ]
    notes = [("note", note) for note in (*sheet.notes, *completion.notes)]
    return [*about, *run_settings(completion), *notes]


def run_settings(completion: Completion) -> list[tuple[str, str]]:
    settings, seed = completion.settings, completion.draw_seed
    about = [
        ("fills", "best estimate" if seed is None else f"risk-preserving draw, seed {seed}"),
        ("method", f"{METHODS[settings.method].title} ({settings.method})"),
    ]
    names = completion.frame.columns
    about += [*_chosen(settings, names), *_chosen(settings.maps, names)]
    if completion.evidence.clusters is not None or settings.clusters != ClusterSettings():
        about += [(f"clusters: {name}", text) for name, text in _chosen(settings.clusters, names)]
    return about


def _chosen(group: Any, names: pd.Index) -> Iterator[tuple[str, str]]:
    for field in fields(group):
        value = getattr(group, field.name)
        if field.name in ("method", "threads", "percent") or is_dataclass(value):
            continue
        if text := _in_words(field.name, value, names):
            yield field.name.replace("_", " "), text


def _in_words(name: str, value: Any, names: pd.Index) -> str:
    """Empty for a setting that was not used."""
    match name:
        case "roles" | "quantities":
            by_column = {at: kind for at, kind in value.items() if kind != "number"}
        case "bounds":
            by_column = {at: _span(ends) for at, ends in value.items()}
        case "covers":
            by_column = {at: counted(months, "month") for at, months in value.items()}
        case "distrusted":
            return counted(len(value), "cell") if value else ""
        case "target":
            return "" if value is None else str(names[value])
        case _:
            return "auto" if value is None else str(value)
    return "; ".join(f"{names[at]}: {words}" for at, words in by_column.items())


def _span(bounds: Bounds) -> str:
    ends = zip(("at least", "at most"), bounds, strict=True)
    return ", ".join(f"{words} {end:.15g}" for words, end in ends if end is not None) or "open"
