"""The accuracy figures that the yardstick's own scorer does not give.

python -m tests.benchmarks.accuracy YARDSTICK [--only NAME ...]
"""

import time

import numpy as np
import pandas as pd

from nsom_engine import impute
from nsom_engine.examples import synthetic_returns, with_gaps
from tests.benchmarks import yardstick

SEEDS = range(5)


def table_1(folder):
    """The paper's table: learning and test errors, over the column variance, and chosen sides."""
    sheets = {"example": with_gaps(synthetic_returns())}
    sheets["hedge_funds"] = next(
        truth.mask(hidden) for *_, truth, hidden in yardstick.trials(folder, ["hedge_funds"])
    )
    for name, gappy in sheets.items():
        runs = [impute(gappy, "nested-som", seed).evidence.map_errors for seed in SEEDS]
        for rows in zip(*runs, strict=True):
            means = np.mean([(row.learning, row.validation, row.test) for row in rows], axis=0)
            print(name, rows[0].title, means.round(3), [row.sides for row in rows])


def implied_returns(folder):
    """The error of the returns that filled NAVs imply, over that of the same returns filled."""
    for _, pattern, truth, hidden in yardstick.trials(folder, ["fund_navs"]):
        gappy, returns = truth.mask(hidden), truth.pct_change().iloc[1:]
        unknown = gappy.pct_change().iloc[1:].isna().to_numpy()
        implied = impute(gappy, edges="all").frame.pct_change().iloc[1:]
        direct = impute(returns.mask(unknown), edges="all").frame
        errors = [yardstick.error(made, returns, unknown) for made in (implied, direct)]
        print(pattern, f"{errors[0] / errors[1]:.2f}")


def crashes(folder):
    """In the three worst months, the fills' mean depth as a share of the true depth."""
    for case in yardstick.RETURN_PANELS:
        truth = yardstick.load(folder, f"cases/{case}")
        mean, spread = truth.mean(), truth.std()
        worst = np.argsort(((truth - mean) / spread).mean(axis=1).to_numpy())[:3]
        depths = np.zeros(2)
        for seed in range(10):
            random = np.random.default_rng(seed)
            hidden = random.random(truth.shape) < 0.1
            hidden[worst] = random.random((3, truth.shape[1])) < 0.25
            for k, made in enumerate((impute(truth.mask(hidden), edges="all").frame, truth)):
                depths[k] += ((made - mean) / spread).to_numpy()[worst][hidden[worst]].sum()
        print(case, f"{depths[0] / depths[1]:.2f}")


def typing_errors(folder):
    """How far the other fills move when one figure is multiplied by 1,000, and with a new seed."""
    moves = []
    for _, pattern, truth, hidden in yardstick.trials(folder):
        if pattern == "scattered":
            gappy = truth.mask(hidden)
            mistyped, known = gappy.copy(), np.argwhere(gappy.abs().to_numpy() > 0)
            mistyped.iloc[*np.random.default_rng(len(moves)).choice(known)] *= 1000
            fills = impute(gappy, edges="all").estimate
            others = impute(mistyped, edges="all"), impute(gappy, seed=1, edges="all")
            moved = [yardstick.error(other.estimate, fills, hidden) for other in others]
            moves.append(np.sqrt(np.divide(moved, yardstick.error(fills, truth, hidden))))
    print("As shares of the fills' own error; median", np.median(moves, axis=0).round(2), end=" ")
    print("worst", np.max(moves, axis=0).round(2))


def efforts(folder):
    """Geometric means over all cases of the error, and of the CPU time, against normal effort."""
    rows = []
    for case, pattern, truth, hidden in yardstick.trials(folder):
        for effort in ("normal", "quick", "thorough"):
            started = time.process_time()
            made = impute(truth.mask(hidden), edges="all", effort=effort, threads=1).estimate
            spent = time.process_time() - started
            rows.append((effort, case, pattern, yardstick.error(made, truth, hidden), spent))
    table = pd.DataFrame(rows, columns=["effort", "case", "pattern", "error", "seconds"])
    means = table.groupby(["effort", "case", "pattern"]).mean()
    print(np.exp(np.log(means / means.loc["normal"]).groupby("effort").mean()).round(3))


def reported_errors(folder):
    """The error that a run reports, over its true error on the cells that it filled."""
    ratios = []
    for *_, truth, hidden in yardstick.trials(folder):
        result = impute(truth.mask(hidden), edges="all")
        true_error = yardstick.error(result.estimate, truth, hidden) ** 0.5
        ratios.append(result.evidence.ranking.used.scaled_error / true_error)
    print("Least, quartiles and most:", np.quantile(ratios, [0, 0.25, 0.5, 0.75, 1]).round(2))


if __name__ == "__main__":
    yardstick.run(
        __doc__, table_1, implied_returns, crashes, typing_errors, efforts, reported_errors
    )
