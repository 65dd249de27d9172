"""How often gaps that strike at random are taken for blanks that a rule explains.

python -m tests.benchmarks.blank_rules [GAPPY_FOLDER TRUE_FOLDER]

The folders hold the same CSV tables, with and without the cells that were hidden.
"""

import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from nsom_engine import Settings
from nsom_engine.data.dataset import Dataset
from nsom_engine.data.status import EXPLAINED, Status
from nsom_engine.data.survey import survey_cells
from tests.engine import sheets

BY_RULE = (*EXPLAINED, Status.BLANK_QUARTERLY)
SHARES = (0.05, 0.2, 0.4, 0.6)


def questionnaire(length, width, seed):
    random = np.random.default_rng(seed)
    makers = (
        lambda: random.choice(["north", "south", "east", "west"], length),
        lambda: random.integers(18, 80, length).astype(float),
        lambda: random.integers(0, 2, length).astype(float),
        lambda: random.lognormal(3, 1, length),
        lambda: random.poisson(1.5, length).astype(float),
    )
    return pd.DataFrame({f"Q{j}": makers[j % len(makers)]() for j in range(width)})


def daily(length, width, seed):
    return sheets.returns(length, width, seed).set_axis(pd.bdate_range("2020", periods=length))


KINDS = {"returns": sheets.returns, "NAVs": sheets.navs, "daily": daily, "table": questionnaire}


def chances(pattern, frame, share, random):
    """For each cell, the chance that it is hidden."""
    chance = np.zeros(frame.shape)
    if pattern == "everywhere":
        chance[:] = share
    elif pattern == "one column":
        chance[:, random.integers(frame.shape[1])] = share
    else:
        # The log odds rise by 2 with each standard deviation of the column before.
        at = random.integers(1, frame.shape[1])
        codes = pd.factorize(frame.iloc[:, at - 1], sort=True)[0]
        odds = share / (1 - share) * np.exp(2 * (codes - codes.mean()) / (codes.std() or 1))
        chance[:, at] = odds / (1 + odds)
    return chance


def by_rule(frame):
    surveyed = survey_cells(Dataset.of(frame), Settings())
    return np.isin(surveyed.status, BY_RULE), surveyed


def made_up(seeds=8):
    for pattern in ("everywhere", "one column", "depends on a column"):
        tried, alarms = 0, Counter()
        for kind, length, width, share, seed in product(
            KINDS, (12, 30, 100, 500), (2, 5, 30), SHARES, range(seeds)
        ):
            frame, random = KINDS[kind](length, width, seed), np.random.default_rng(tried)
            hidden = random.random(frame.shape) < chances(pattern, frame, share, random)
            left, surveyed = by_rule(frame.mask(hidden))
            tried += 1
            if left.any():
                alarms[kind, length, width, share, Status(surveyed.status[left][0]).name] += 1
        print(f"{pattern}: {alarms.total()} of {tried} sheets", *alarms, sep="\n  ")


def real(gappy_folder, true_folder):
    """A rule is false if the table without the hidden cells has none for that column."""
    paths, hidden_cells, left_cells, with_rule, false = (
        sorted(gappy_folder.glob("*.csv")),
        0,
        0,
        0,
        0,
    )
    for path in paths:
        gappy, truth = pd.read_csv(path), pd.read_csv(true_folder / path.name)
        hidden = (gappy.isna() & truth.notna()).to_numpy()
        (left, surveyed), (truly_left, _) = by_rule(gappy), by_rule(truth)
        hidden_cells, left_cells = hidden_cells + hidden.sum(), left_cells + (hidden & left).sum()
        with_rule += left.any()
        false += (left.any(axis=0) & ~truly_left.any(axis=0)).any()
        for each in surveyed.explained:
            own = (hidden & left)[:, each.column].sum()
            mark = "" if truly_left[:, each.column].any() else " FALSE"
            print(f"{path.stem}: {each.text} {each.blanks} blanks, {own} hidden{mark}")
    print(f"{with_rule} of {len(paths)} tables have a rule, and {false} a false one.")
    print(f"{left_cells} of {hidden_cells} hidden cells are left blank by a rule.")


if __name__ == "__main__":
    real(*map(Path, sys.argv[1:])) if sys.argv[1:] else made_up()
