"""The one line that says how a file was read."""

import pandas as pd

from nsom_engine.preparing.calendar import Frequency
from nsom_engine.reading.contents import Contents
from nsom_engine.reading.options import DELIMITERS, Layout, ReadOptions
from nsom_engine.support.wording import counted, listed


def summary_of(
    frame: pd.DataFrame, contents: Contents, frequency: Frequency | None, options: ReadOptions
) -> str:
    height, width = frame.shape
    if options.layout is Layout.TABLE or options.layout is None:
        parts = [f"{counted(height, 'row')} × {counted(width, 'column')}"]
    else:
        periods = counted(height, frequency.period_name if frequency else "date")
        series = counted(width - len(contents.texts), "series", "series")
        parts = [f"{series} × {periods}", options.layout.label]
        if contents.texts:
            parts.insert(1, counted(len(contents.texts), "column") + " of text")
        if frame.index[0] > frame.index[-1]:
            parts.append("newest first")
    if options.sheet is not None:
        parts.append(f"sheet {options.sheet}")
    if options.day_first is not None:
        parts.append("day first" if options.day_first else "month first")
    if options.header_rows == ():
        parts.append("no header")
    elif options.header_rows and options.header_rows != (1,):
        noun = "rows" if len(options.header_rows) > 1 else "row"
        parts.append(f"header in {noun} {listed(options.header_rows)}")
    if options.delimiter not in (None, ",") and width > 1:
        parts.append(f"separated by {DELIMITERS.get(options.delimiter or '', options.delimiter)}")
    if options.encoding not in (None, "utf-8"):
        parts.append(f"{options.encoding} text")
    if options.decimal == ",":
        parts.append("decimal commas")
    if contents.shows_percent.any():
        parts.append("1% read as 0.01")
    elif options.percent:
        parts.append("in percent")
    if options.missing:
        parts.append(f"{listed(options.missing)} read as missing")
    return ", ".join(parts)
