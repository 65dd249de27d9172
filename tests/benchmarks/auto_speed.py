"""Times the default method against IterativeImputer and miceforest, in CPU seconds on one thread.

python -m tests.benchmarks.auto_speed YARDSTICK
"""

import time
import warnings

import miceforest
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from threadpoolctl import threadpool_limits

from nsom_engine import impute
from tests.benchmarks import yardstick


def iterative_imputer(standard):
    IterativeImputer().fit_transform(standard)


def three_rounds_of_miceforest(standard):
    plain = pd.DataFrame(standard.to_numpy()).add_prefix("c")
    kernel = miceforest.ImputationKernel(plain, mean_match_candidates=0, random_state=0)
    kernel.mice(3, num_threads=1)


def cpu_seconds(work, *arguments, **settings):
    started = time.process_time()
    work(*arguments, **settings)
    return time.process_time() - started


def main(folder):
    for peer, cases in (
        (iterative_imputer, ("mutual_funds", "stocks")),
        (three_rounds_of_miceforest, yardstick.TABLES),
    ):
        ratios = []
        for case, pattern, truth, hidden in yardstick.trials(folder, cases):
            gappy = truth.mask(hidden)
            if not ratios:
                impute(gappy, edges="all")  # compiles
            ours = cpu_seconds(impute, gappy, edges="all", threads=1)
            theirs = cpu_seconds(peer, (gappy - gappy.mean()) / gappy.std())
            ratios.append(theirs / ours)
            print(f"{case} {pattern}: {ours:.2f} s against {theirs:.2f} s")
        print(f"{yardstick.geometric_mean(ratios):.2f} times as fast as {peer.__name__}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(yardstick.parser(__doc__).parse_args().folder)
