"""Times map training against IntraSOM and python-som, and the paper's whole protocol.

    python tests/benchmarks/som_speed.py PYTHON

PYTHON is the interpreter of an environment with the `som-peers` group and without numba.
Each time is the best of three, in CPU seconds on one thread.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from nsom_engine import impute, som
from nsom_engine.examples import synthetic_returns, with_gaps

SHAPES = ((120, 120, 17, 100), (500, 2500, 10, 20), (20_000, 50, 20, 10))
PEERS = (("IntraSOM", 0.15, ("batch", "online")), ("python-som", 0, ("batch",)))
REPEATS = 3


def clustered(count, width, missing):
    random = np.random.default_rng(0)
    centres = random.normal(size=(8, width))
    samples = centres[random.integers(8, size=count)] + random.normal(size=(count, width))
    samples += random.normal(size=(count, 3)) @ random.normal(size=(3, width)) / 2
    samples[random.random(samples.shape) < missing] = np.nan
    return samples / np.nanstd(samples)


def quantisation_error(samples, codebook):
    known, filled = ~np.isnan(samples), np.nan_to_num(samples)
    squares = (filled**2).sum(axis=1)[:, None] - 2 * filled @ codebook.T + known @ codebook.T**2
    return np.sqrt(squares.min(axis=1).clip(0)).mean()


def theirs(python, peer, samples, side, epochs):
    script = Path(__file__).resolve().with_name("som_peers.py")
    one_thread = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "samples.npy"), samples)
        words = [python, script, peer, *map(str, (side, epochs, REPEATS))]
        done = subprocess.run(words, cwd=folder, env=one_thread, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        with np.load(Path(folder, "trained.npz")) as trained:
            errors = [quantisation_error(samples, codebook) for codebook in trained["codebooks"]]
            return trained["seconds"].min(), np.mean(errors)


def ours(samples, side, epochs, algorithm):
    seconds, errors = [], []
    for seed in range(REPEATS):
        started = time.process_time()
        codebook = som.train(samples, side, epochs, algorithm, seed).codebook
        seconds.append(time.process_time() - started)
        errors.append(quantisation_error(samples, codebook))
    return min(seconds), np.mean(errors)


def main(python):
    example = with_gaps(synthetic_returns())
    impute(example, "nested-som")
    wall, cpu = time.perf_counter(), time.process_time()
    impute(example, "nested-som")
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"The paper's protocol on 120 × 120: {wall:.1f} s, using {cpu / wall:.1f} cores")
    for peer, missing, algorithms in PEERS:
        for count, width, side, epochs in SHAPES:
            samples = clustered(count, width, missing)
            peer_seconds, peer_error = theirs(python, peer, samples, side, epochs)
            for algorithm in algorithms:
                seconds, error = ours(samples, side, epochs, algorithm)
                print(
                    f"{count} × {width}, {side}², {epochs} epochs, {algorithm}: {seconds:.3f} s; "
                    f"{peer} {peer_seconds:.3f} s; {peer_seconds / seconds:.1f} times as fast; "
                    f"quantisation error {error / peer_error - 1:+.1%}"
                )


if __name__ == "__main__":
    # Throughout: idle BLAS threads spin for a while, and would add to the next CPU time.
    with threadpool_limits(1):
        main(Path(sys.argv[1]).absolute())
