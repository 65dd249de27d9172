"""Time and peak memory on whole databases, each in a process of its own. Needs Linux or macOS.

python -m tests.benchmarks.scale YARDSTICK [--only CHECK ...]
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from nsom_engine import impute
from tests.benchmarks import large_sheets, yardstick

COMMAND = "import sys; from nsom_engine.cli.main import main; sys.exit(main())"


def timed(frame, **settings):
    started = time.perf_counter()
    result = impute(frame, **settings)
    return result, time.perf_counter() - started


def warm_up():
    for method in ("auto", "kmeans"):
        impute(large_sheets.long_panel(60, 8)[1], method)


def hidden_stocks(folder):
    truth = yardstick.load(folder, "whole/daily_stocks")
    return truth, np.random.default_rng(0).random(truth.shape) < 0.15


def through_the_command(what, frame, *flags, copies=1):
    """The elapsed time of `nsom-fill`, with its start, its reading and its writing."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sheet.csv")
        if isinstance(frame.index, pd.DatetimeIndex):
            frame = frame.set_axis(frame.index.astype(str)).reset_index()
        table, options = pa.Table.from_pandas(frame), pa.csv.WriteOptions(quoting_style="none")
        with pa.csv.CSVWriter(path, table.schema, write_options=options) as writer:
            for _ in range(copies):
                writer.write(table)
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, "-c", COMMAND, path, "-q", *flags])
        # The system's own peak would count this process, from which that one was forked.
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        assert process.returncode == 0
        seconds, size = time.perf_counter() - started, path.stat().st_size
    print(f"{what} ({size / 1e6:,.0f} MB): {seconds:.1f} s, {peak / 1e9:.2f} GB", flush=True)


def real_panels(folder):
    """Real panels through impute; daily_stocks is the median of three runs."""
    warm_up()
    ragged = yardstick.load(folder, "whole/mutual_funds_ragged")
    print(f"mutual_funds_ragged: {timed(ragged)[1]:.2f} s")
    truth, hidden = hidden_stocks(folder)
    runs = [timed(truth.mask(hidden), edges="all", threads=count) for count in (None, 1) * 3]
    result, (seconds, alone) = runs[0][0], np.median(np.reshape([s for _, s in runs], (3, 2)), 0)
    error = yardstick.error(result.estimate, truth, hidden)
    print(f"daily_stocks: {seconds:.1f} s, error {error:.4f}")
    print(f"  on one thread {alone:.1f} s, so all cores are {alone / seconds:.2f} times as fast")


def iterative_imputer(folder):
    """IterativeImputer on daily_stocks, on one thread. It takes about ten minutes."""
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer
    from threadpoolctl import threadpool_limits

    truth, hidden = hidden_stocks(folder)
    gappy, rounds = truth.mask(hidden), 10
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        started = time.process_time()
        made = IterativeImputer(max_iter=rounds).fit_transform((gappy - gappy.mean()) / gappy.std())
        seconds = time.process_time() - started
    error = yardstick.error(made * gappy.std().to_numpy() + gappy.mean().to_numpy(), truth, hidden)
    print(f"{rounds} rounds: {seconds:.0f} CPU seconds, error {error:.4f}")


def vendor(_):
    """A vendor's ragged database."""
    warm_up()
    few, many = (timed(large_sheets.vendor(funds)[1])[1] for funds in (500, 5000))
    print(f"impute: 500 funds {few:.1f} s, 5,000 funds {many:.1f} s, {many / few:.1f} times")
    through_the_command("5,000 funds' NAVs", large_sheets.vendor(navs=True)[1])


def tables(_):
    """Large tables through nsom-fill."""
    warm_up()
    through_the_command("30,000 × 390", large_sheets.wide_table()[1])
    through_the_command("1,000,000 × 20", large_sheets.tall_table()[1])


def long_panels(_):
    """Long dated sheets through nsom-fill."""
    warm_up()
    through_the_command("30,000 × 400", large_sheets.long_panel()[1])
    through_the_command("1,000,000 × 20", large_sheets.long_panel(1_000_000, 20, "min")[1])


def streaming(_):
    """A file larger than the memory allowed."""
    warm_up()
    flags = "--method", "kmeans", "--memory", "600MB"
    through_the_command("6,000,000 × 20", large_sheets.tall_table()[1], *flags, copies=6)


if __name__ == "__main__":
    yardstick.run(__doc__, real_panels, vendor, tables, long_panels, streaming, iterative_imputer)
