"""The share of hidden categories that the default method and miceforest get right.

python -m tests.benchmarks.categories YARDSTICK
"""

import warnings

import miceforest
import numpy as np
import pandas as pd

from nsom_engine import impute
from tests.benchmarks import yardstick

SEEDS = range(3)


def by_miceforest(gappy, names):
    typed = gappy.astype(dict.fromkeys(names, "category"))
    kernel = miceforest.ImputationKernel(typed, mean_match_candidates=0, random_state=0)
    kernel.mice(3, num_threads=1)
    return kernel.complete_data()


def categories(folder):
    """15% of all cells hidden at random. miceforest runs three rounds, without mean matching."""
    for case in ("credit", "penguins"):
        truth = yardstick.load(folder, f"whole/{case}")
        names, rows = list(truth.select_dtypes(exclude="number")), []
        for seed in SEEDS:
            gappy = truth.mask(np.random.default_rng(seed).random(truth.shape) < 0.15)
            hidden = (gappy.isna() & truth.notna())[names].to_numpy()
            made = impute(gappy).frame, by_miceforest(gappy, names)
            rows.append(
                [(m[names].to_numpy() == truth[names].to_numpy())[hidden].mean() for m in made]
            )
        print(case, pd.DataFrame(rows, columns=["auto", "miceforest"]).mean().round(3).to_dict())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    yardstick.run(__doc__, categories)
