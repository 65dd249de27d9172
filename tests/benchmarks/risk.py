"""Measures the intervals, the draws and filling from the past only.

python -m tests.benchmarks.risk YARDSTICK [--only NAME ...]
"""

import time

import numpy as np
import pandas as pd

from nsom_engine import impute
from nsom_engine.settings import Quantity
from tests.benchmarks import yardstick

TAIL = 0.05
DRAWS = 10


def interval_scores(lower, upper, truth):
    return upper - lower + ((lower - truth).clip(0) + (truth - upper).clip(0)) / TAIL


def intervals(folder, **settings):
    """Coverage of continuous columns, and the interval score over a constant width per series.

    `learnt` takes each series' width from the run's hidden cells; `hindsight` from its true errors.
    """
    rows = []
    for case, pattern, truth, hidden in yardstick.trials(folder):
        if settings and case in yardstick.TABLES:
            continue
        result = impute(truth.mask(hidden), edges="all", **settings)
        whole = [q in (Quantity.COUNT, Quantity.YES_NO) for q in result.survey.quantities]
        cells = hidden & result.filled.to_numpy() & ~np.array(whole)
        if not cells.any():
            continue
        errors, ranking = (truth - result.estimate).where(cells), result.evidence.ranking
        tested = pd.Series(np.abs(ranking.truth - ranking.used.estimates)).groupby(ranking.columns)
        learnt = tested.quantile(1 - 2 * TAIL).reindex(range(truth.shape[1])).to_numpy()
        learnt = np.where(
            np.isnan(learnt), np.nanmedian(learnt / truth.std()) * truth.std(), learnt
        )
        hindsight = errors.abs().quantile(1 - 2 * TAIL).to_numpy()
        ends = [(result.estimate - width, result.estimate + width) for width in (learnt, hindsight)]
        scores = [
            (interval_scores(lower, upper, truth) / truth.std()).to_numpy()[cells].mean()
            for lower, upper in [(result.lower, result.upper), *ends]
        ]
        inside = ((result.lower <= truth) & (truth <= result.upper)).to_numpy()[cells]
        rows.append((case, pattern, inside.sum(), len(inside), *scores))
    names = ["case", "pattern", "inside", "cells", "ours", "learnt", "hindsight"]
    table = pd.DataFrame(rows, columns=names).groupby(names[:2]).sum()
    ratios = table[["learnt", "hindsight"]].rdiv(table["ours"], axis=0)
    print(ratios.assign(coverage=table["inside"] / table["cells"]).round(3).to_string())
    print(f"Pooled coverage {table['inside'].sum() / table['cells'].sum():.3f}; geometric means")
    print(ratios.apply(yardstick.geometric_mean).round(3).to_dict())


def draws(folder):
    """For series over 20% filled: volatility over the true one, and the correlations' error."""
    rows = []
    for case, pattern, truth, hidden in yardstick.trials(folder, yardstick.RETURN_PANELS):
        if pattern == "runs":
            gappy, much = truth.mask(hidden), hidden.mean(axis=0) > 0.2
            result = impute(gappy, edges="all")
            frames = [("best", result.frame), ("pairwise", gappy)]
            for name, frame in [*frames, *(("draw", result.draw(seed)) for seed in range(DRAWS))]:
                off = (frame.corr() - truth.corr()).to_numpy()[much]
                volatility = (frame.std() / truth.std())[much].median()
                rows.append((case, name, volatility, np.sqrt(np.nanmean(off**2))))
    table = pd.DataFrame(rows, columns=["case", "fill", "volatility", "correlation"])
    print(table.pivot_table(index="case", columns="fill").round(3).to_string())


def past_only(folder):
    """The error over cafe-impute's on the cells that both fill, and the time over a normal run."""
    import cafe

    rows = []
    for case, pattern, truth, hidden in yardstick.trials(folder):
        if case in yardstick.TABLES:
            continue
        gappy, seconds = truth.mask(hidden), []
        for is_past in (False, True):
            started = time.process_time()
            ours = impute(gappy, edges="all", past_only=is_past, threads=1).estimate.to_numpy()
            seconds.append(time.process_time() - started)
        standard = ((gappy - gappy.mean()) / gappy.std()).to_numpy()
        theirs = cafe.impute(standard) * gappy.std().to_numpy() + gappy.mean().to_numpy()
        both = hidden & np.isfinite(ours) & np.isfinite(theirs)
        errors = (yardstick.error(made, truth, both) for made in (ours, theirs))
        rows.append((case, pattern, *errors, *seconds))
    names = ["case", "pattern", "ours", "cafe", "normal", "past"]
    table = pd.DataFrame(rows, columns=names).groupby(names[:2]).mean()
    ratios = pd.DataFrame(
        {"error": table["ours"] / table["cafe"], "time": table["past"] / table["normal"]}
    )
    print(ratios.round(2).to_string(), ratios.apply(yardstick.geometric_mean).round(2).to_dict())


def past_intervals(folder):
    """The same as `intervals`, from the past only."""
    intervals(folder, past_only=True)


if __name__ == "__main__":
    yardstick.run(__doc__, intervals, draws, past_only, past_intervals)
