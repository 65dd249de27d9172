"""Times opening large files against pandas, in the same run.

    python tests/benchmarks/file_speed.py [--cpu] [--only NAME ...] [--largest]

The targets are twice `read_csv` for a 50 MB text file, and 1.5 times `read_excel` with calamine
for a workbook. The exit status is 1 if one is missed.
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from nsom_engine import impute, read, write

TEXT_TARGET, WORKBOOK_TARGET = 2.0, 1.5


def panel(rows, columns, decimals=6, freq="B"):
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.02, (rows, columns)).round(decimals)
    values[rng.random(values.shape) < 0.1] = np.nan
    dates = pd.date_range("1905-01-02", periods=rows, freq=freq, name="date")
    return pd.DataFrame(values, dates, [f"Fund {n}" for n in range(columns)])


def long_table():
    table = panel(4500, 400).reset_index().melt("date", var_name="fund").dropna()
    return table.set_index("date")


def mixed_table():
    table = panel(440_000, 10, freq="min").reset_index(drop=True).rename_axis("id")
    kinds = np.random.default_rng(0).choice(["Equity", "Macro", "Credit, high yield"], len(table))
    return table.assign(kind=kinds, staff=np.arange(len(table)) % 97)


# Each is about 50 MB: how to make the table, and the options that pandas needs both ways.
TEXTS = {
    "wide": (lambda: panel(14_500, 400), {}),
    "full-precision": (lambda: panel(6_700, 400, decimals=18), {}),
    "european": (lambda: panel(14_500, 400), {"sep": ";", "decimal": ","}),
    "tall": (lambda: panel(480_000, 10, freq="h"), {}),
    "long": (long_table, {}),
    "mixed": (mixed_table, {}),
}
WORKBOOKS = {"workbook": (5_000, 200), "small-workbook": (240, 100)}


def best_times(actions, clock, repeats):
    """The actions take turns, so that a busy moment does not fall on one of them alone."""
    times = np.empty((repeats, len(actions)))
    for index in np.ndindex(times.shape):
        started = clock()
        actions[index[1]]()
        times[index] = clock() - started
    return times.min(axis=0)


def cases(folder, wanted):
    for name, (make, options) in TEXTS.items():
        if name in wanted:
            make().to_csv(path := folder / f"{name}.csv", **options)
            yield path, partial(pd.read_csv, path, **options), TEXT_TARGET
    for name, shape in WORKBOOKS.items():
        if name in wanted:
            panel(*shape).to_excel(path := folder / f"{name}.xlsx", engine="xlsxwriter")
            yield path, partial(pd.read_excel, path, engine="calamine"), WORKBOOK_TARGET


def time_largest(folder, clock):
    """30,000 × 400 through every kind of export, each of which is then opened."""
    panel(30_000, 400).to_csv(folder / "largest.csv")
    sheet = read(folder / "largest.csv")
    completion = impute(sheet.frame, "mean")
    for name in ("copy.csv", "clean.parquet", "clean.xlsx"):
        (writing,) = best_times([partial(write, sheet, completion, folder / name)], clock, 1)
        (reading,) = best_times([partial(read, folder / name)], clock, 1)
        print(f"30,000 × 400 as {name}: written in {writing:.1f} s, opened in {reading:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cpu", action="store_true", help="count CPU time, not elapsed time")
    parser.add_argument("--only", nargs="*", choices=[*TEXTS, *WORKBOOKS], metavar="NAME")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--largest", action="store_true", help="also export 30,000 × 400")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter
    wanted = [*TEXTS, *WORKBOOKS] if arguments.only is None else arguments.only
    missed = False
    with tempfile.TemporaryDirectory() as name:
        print(f"{'file':<22}{'MB':>6}{'NSOM s':>9}{'pandas s':>10}{'ratio':>7}{'target':>8}")
        for path, peer, target in cases(Path(name), wanted):
            ours, theirs = best_times([partial(read, path), peer], clock, arguments.repeats)
            size, ratio = path.stat().st_size / 1e6, ours / theirs
            print(f"{path.name:<22}{size:>6.1f}{ours:>9.3f}{theirs:>10.3f}{ratio:>7.2f}{target:>8}")
            missed |= ratio > target
        if arguments.largest:
            time_largest(Path(name), clock)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
