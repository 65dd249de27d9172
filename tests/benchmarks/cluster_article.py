"""The comparison of the article on cluster-based imputation, on its three data sets.

    python tests/benchmarks/cluster_article.py FOLDER CERVICAL_CANCER_CSV

Each is run by the article's two recipes, which cluster the complete columns, and by our defaults.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import yardstick

from nsom_engine.cluster_settings import ASSIGNMENTS, ClusterSettings
from nsom_engine.settings import Settings
from nsom_engine.usefulness import by_share_hidden, compare

RECIPES = {
    "article, nearest": ClusterSettings(basis="complete-columns", assignment="nearest"),
    "article, weighted": ClusterSettings(basis="complete-columns", assignment="weighted"),
    "default": ClusterSettings(),
}
METHODS = list(ASSIGNMENTS)
TWO, FOUR = ("Light", "CO2"), ("Light", "CO2", "Temperature", "Humidity")
OCCUPANCY_RUNS = ((TWO, "in time"), (FOUR, "in time"), (TWO, "at random"))


def show(heading, measure):
    """`measure` gives a table for some settings."""
    tables = {name: measure(Settings(clusters=each, threads=1)) for name, each in RECIPES.items()}
    print(heading, pd.concat(tables, axis=1).round(4).to_string(), sep="\n", end="\n\n", flush=True)


def by_share(frame, **options):
    def measure(settings):
        curves = by_share_hidden(frame, METHODS, settings, **options)
        return pd.DataFrame(curves.errors, curves.titles, curves.shares)

    return measure


def cervical_cancer(path):
    frame = pd.read_csv(path, na_values="?")
    frame = frame.iloc[:, :-4].assign(target=frame.iloc[:, -4:].mode(axis=1)[0])

    def measure(settings):
        made = compare(frame, frame.shape[1] - 1, METHODS, settings)
        gains = made.scores - made.scores[made.baseline]
        columns = {
            "loss": made.scores.mean(axis=1),
            "spread": made.scores.std(axis=1, ddof=1),
            "error of gain": gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1]),
        }
        return pd.DataFrame(columns, made.titles)

    show(f"cervical_cancer: log loss; {frame['target'].sum():.0f} positive rows", measure)


def sberbank_macro(folder):
    frame = yardstick.load(folder, "whole/sberbank_macro").select_dtypes("number")
    gappy = np.flatnonzero(frame.isna().any()).tolist()
    heading = f"sberbank_macro: error on cells hidden in {len(gappy)} of {frame.shape[1]} columns"
    show(heading, by_share(frame, columns=gappy, shares=(0.3,)))


def occupancy(folder, runs):
    frame = yardstick.load(folder, "whole/occupancy")
    target = frame.columns.get_loc("Occupancy")
    for names, split in runs:
        columns = frame.columns.get_indexer(names).tolist()
        rows = frame if split == "in time" else frame.reset_index(drop=True)
        measure = by_share(rows, target=target, columns=columns, shares=(0.2, 0.8))
        show(f"occupancy, split {split}: log loss by share hidden in {', '.join(names)}", measure)


if __name__ == "__main__":
    parser = yardstick.parser(__doc__)
    parser.add_argument("cervical", type=Path, help="the UCI file of cervical cancer risk factors")
    arguments = parser.parse_args()
    cervical_cancer(arguments.cervical)
    sberbank_macro(arguments.folder)
    occupancy(arguments.folder, OCCUPANCY_RUNS)
