"""The cluster methods' errors on the yardstick's tables, beside the peers' stored ones.

    python tests/benchmarks/cluster_accuracy.py FOLDER [--variants]

An error is the mean over a pattern's draws, and a summary the geometric mean over the tables and
patterns. `--variants` adds every other assignment, basis, covariance and criterion.
"""

from collections import defaultdict

import numpy as np
import pandas as pd
import yardstick

from nsom_engine import impute
from nsom_engine.cluster_settings import ASSIGNMENTS, CRITERIA, ClusterSettings

PEERS = ("column mean", "IterativeImputer", "miceforest")


def errors_of(trials, method, **choices):
    errors, clusters = defaultdict(list), ClusterSettings(**choices)
    for case, pattern, truth, hidden in trials:
        made = impute(truth.mask(hidden), method, edges="all", clusters=clusters, threads=1)
        errors[case, pattern].append(yardstick.error(made.estimate, truth, hidden))
    return pd.Series({key: np.mean(draws) for key, draws in errors.items()})


def variants_of(method):
    yield from ({"assignment": assignment} for assignment in ASSIGNMENTS[method][1:])
    yield {"basis": "mean-filled"}
    if "conditional" in ASSIGNMENTS[method]:
        yield {"covariance": "diagonal"}
    if method in ("kmeans", "gmm"):
        yield from ({"criterion": name} for name in CRITERIA[method][1:] if name != "target")


def summary(errors):
    return f"{yardstick.geometric_mean(errors):.3f}"


def show_variants(trials, method):
    for choices in variants_of(method):
        print(method, choices, summary(errors_of(trials, method, **choices)), flush=True)
    some = [trial for trial in trials if trial[2].mask(trial[3]).notna().all().any()]
    for basis in ("observed", "complete-columns"):
        errors = errors_of(some, method, basis=basis)
        print(f"{method}, {len(some)} masks that leave complete columns, {basis}:", summary(errors))


def main(folder, with_variants):
    trials = list(yardstick.trials(folder, yardstick.TABLES))
    table = pd.DataFrame({method: errors_of(trials, method) for method in ASSIGNMENTS})
    peers = pd.read_csv(folder / "peers.csv").set_index(["peer", "case", "pattern"])["error"]
    table = table.assign(**{peer: peers[peer] for peer in PEERS})
    print(table.round(3).to_string())
    print(*(f"{name}: {summary(errors)}" for name, errors in table.items()), sep="\n", flush=True)
    for method in ASSIGNMENTS if with_variants else ():
        show_variants(trials, method)


if __name__ == "__main__":
    parser = yardstick.parser(__doc__)
    parser.add_argument("--variants", action="store_true")
    arguments = parser.parse_args()
    main(arguments.folder, arguments.variants)
