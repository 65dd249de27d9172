"""The things to check and the table of risk that `nsom-fill` prints."""

from collections.abc import Sequence

import numpy as np

from nsom_engine.checks import Finding
from nsom_engine.reading.sheet import Sheet
from nsom_engine.results.completion import Completion
from nsom_engine.risk import risk_of
from nsom_engine.support.wording import counted

_MOST_FINDINGS = 5
_FIGURES = (
    ("Annual return", "annual_return", ".1%"),
    ("Volatility", "volatility", ".1%"),
    ("Max drawdown", "drawdown", ".1%"),
    ("Autocorrelation", "autocorrelation", ".2f"),
)


def check_lines(findings: Sequence[Finding]) -> list[str]:
    if not findings:
        return []
    lines = [f"{counted(len(findings), 'thing')} to check:"]
    lines += [f"  {finding.text}" for finding in findings[:_MOST_FINDINGS]]
    if len(findings) > _MOST_FINDINGS:
        lines.append(f"  And {len(findings) - _MOST_FINDINGS:,} more, which the window lists.")
    return lines


def risk_lines(sheet: Sheet, completion: Completion) -> list[str]:
    percent = sheet.percent_columns
    before, after = (risk_of(completion.survey, fills, percent) for fills in (None, completion))
    if not len(after.columns):
        return ["There are no risk figures: they need dated series of returns or NAVs."]
    names = ["Series", *map(str, sheet.frame.columns[after.columns])]
    width = max(map(len, names))
    table = [
        [name.ljust(width) for name in names],
        _aligned(["Filled", *(_text(share, ".0%") for share in after.share_filled)]),
    ]
    for title, name, form in _FIGURES:
        old, new = (_aligned([_text(x, form) for x in getattr(r, name)]) for r in (before, after))
        table.append(_aligned([title, *map(" -> ".join, zip(old, new, strict=True))]))
    rows = ["  " + "   ".join(cells) for cells in zip(*table, strict=True)]
    return ["Risk, from the reported cells -> after filling:", *rows]


def _text(number: float, form: str) -> str:
    return "n/a" if np.isnan(number) else format(number, "z" + form)


def _aligned(cells: list[str]) -> list[str]:
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]
