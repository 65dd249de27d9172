"""What the default method claims of its fills, against the truth, on a folder of CSV tables.

python -m tests.benchmarks.self_test FOLDER [--every 6]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from nsom_engine import impute

SHARE, RUN, FEWEST = 0.1, 10, 15


def scattered(truth, random):
    return random.random(truth.shape) < SHARE


def in_runs(truth, random):
    return (random.random(truth.shape) < SHARE)[np.arange(len(truth)) // RUN]


def selective(truth, random):
    """Gaps fall on the rows with high values of one column, which itself has none."""
    cause = truth.select_dtypes("number").nunique().idxmax()
    chances = 5 * SHARE * truth[cause].rank(pct=True).fillna(0).to_numpy() ** 4
    return (random.random(truth.shape) < chances[:, None]) & (truth.columns != cause)


def claims(truth, hidden):
    """For each column with enough fills: its kind, the claim and the truth."""
    result = impute(truth.mask(hidden), layout="table")
    ranking = result.evidence.ranking
    for j in range(truth.shape[1] if ranking else 0):
        rows = hidden[:, j] & result.filled.iloc[:, j] & truth.iloc[:, j].notna()
        made, true = result.estimate.iloc[:, j][rows], truth.iloc[:, j][rows]
        if len(true) < FEWEST:
            continue
        if j in ranking.categories_right:
            yield "category", ranking.categories_right[j], (made == true).mean()
        elif ranking.used.column_errors[j] > 0:
            # An exact fill is not told from one within a hundredth of the column's spread.
            floor = 0.01 * truth.iloc[:, j].astype(float).std()
            error = np.sqrt(((made.astype(float) - true.astype(float)) ** 2).mean())
            yield "number", ranking.used.column_errors[j] + floor, error + floor


def report(paths):
    for hide in (scattered, in_runs, selective):
        found = []
        for seed, path in enumerate(paths):
            truth = pd.read_csv(path)
            found += claims(truth, hide(truth, np.random.default_rng(seed)))
        table = pd.DataFrame(found, columns=["kind", "claimed", "true"])
        numbers, categories = (table[table["kind"] == kind] for kind in ("number", "category"))
        ratios, excess = numbers.eval("claimed / true"), categories.eval("claimed - true")
        print(
            f"{hide.__name__}: {len(ratios)} numeric columns, claimed / true error: geometric mean "
            f"{np.exp(np.log(ratios).mean()):.2f}, under 2/3 in {(ratios < 2 / 3).mean():.0%}. "
            f"{len(excess)} categories: claimed {categories['claimed'].mean():.1%} right, true "
            f"{categories['true'].mean():.1%}, over 20 points too high in {(excess > 0.2).sum()}.",
            flush=True,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=6, help="take one table in so many")
    arguments = parser.parse_args()
    report(sorted(arguments.folder.glob("*.csv"))[:: arguments.every])
