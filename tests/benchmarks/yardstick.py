"""Reads the real data sets, which are not part of the project, from the folder given."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd

RETURN_PANELS = ("hedge_funds", "mutual_funds", "stocks", "industries", "hedge_indices")
TABLES = ("occupancy", "cervical", "wine", "housing")


def parser(description):
    made = ArgumentParser(description=description)
    made.add_argument("folder", type=Path, help="the yardstick: cases/, whole/ and masks.npz")
    return made


def run(description, *checks):
    """A command that runs the checks, each of which takes the folder and prints its figures."""
    made = parser(description)
    made.add_argument("--only", nargs="+", choices=[check.__name__ for check in checks])
    arguments = made.parse_args()
    for check in checks:
        if check.__name__ in (arguments.only or [check.__name__]):
            print(f"\n{check.__doc__}")
            check(arguments.folder)


def load(folder, name):
    frame = pd.read_csv(folder / f"{name}.csv.gz")
    return frame.set_index(pd.to_datetime(frame.pop("date"))) if "date" in frame else frame


def trials(folder, cases=None):
    """Each stored mask's case, pattern, true values and cells to hide."""
    for key, hidden in np.load(folder / "masks.npz").items():
        case, pattern, _ = key.split(".")
        if cases is None or case in cases:
            yield case, pattern, load(folder, f"cases/{case}").astype(float), hidden


def error(estimate, truth, hidden):
    """Mean squared, in units of each column's variance."""
    scaled = (np.asarray(estimate, dtype=float) - truth.to_numpy()) / truth.std().to_numpy()
    return np.mean(scaled[hidden] ** 2)


def geometric_mean(numbers):
    return np.exp(np.mean(np.log(list(numbers))))
