"""Trains one peer's map, in the peers' own environment. `som_speed.py` runs it."""

import sys
import time

import numpy as np


def intrasom(samples, side, epochs):
    import intrasom
    import pandas as pd

    som = intrasom.SOMFactory.build(
        pd.DataFrame(samples).add_prefix("c"),
        mapsize=(side, side),
        mapshape="planar",
        lattice="rect",
        normalization=None,
        initialization="random",
        missing=True,
        faster=True,
    )
    # Its Gaussian takes squared distances, but on this lattice it is given plain ones.
    steps = np.stack(np.divmod(np.arange(side * side), side), axis=1)
    som._distance_matrix = ((steps[:, None] - steps) ** 2).sum(axis=2).astype(float)
    radii, rough = np.linspace(side / 2, 1, epochs), epochs // 2
    started = time.process_time()
    som.train(
        n_job=1,
        save=False,
        summary=False,
        train_rough_len=rough,
        train_rough_radiusin=radii[0],
        train_rough_radiusfin=radii[rough - 1],
        train_finetune_len=epochs - rough,
        train_finetune_radiusin=radii[rough],
        train_finetune_radiusfin=radii[-1],
    )
    return time.process_time() - started, som.codebook.matrix


def python_som(samples, side, epochs):
    from python_som import SOM

    radii = np.linspace(side / 2, 1, epochs)
    som = SOM(
        side,
        side,
        samples.shape[1],
        neighborhood_radius=radii[0],
        neighborhood_radius_decay=lambda _, epoch, __: radii[epoch],
        random_seed=0,
    )
    started = time.process_time()
    som.weight_initialization("sample", data=samples)
    som.train(samples, n_iteration=epochs, mode="batch")
    return time.process_time() - started, som.get_weights().reshape(side * side, -1)


if __name__ == "__main__":
    peer, side, epochs, repeats = sys.argv[1], *map(int, sys.argv[2:])
    train = {"IntraSOM": intrasom, "python-som": python_som}[peer]
    runs = [train(np.load("samples.npy"), side, epochs) for _ in range(repeats)]
    np.savez("trained.npz", seconds=[run[0] for run in runs], codebooks=[run[1] for run in runs])
