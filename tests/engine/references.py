"""Slow, obvious versions of the kernels, written straight from the paper's equations."""

import numpy as np


def best_unit(codebook, sample):
    known = ~np.isnan(sample)
    return int(np.argmin([np.sum((sample[known] - unit[known]) ** 2) for unit in codebook]))


def neighbourhood(side, unit, other, radius):
    (row, column), (other_row, other_column) = divmod(unit, side), divmod(other, side)
    return np.exp(-((row - other_row) ** 2 + (column - other_column) ** 2) / (2 * radius**2))


def online(codebook, side, samples, order, radii, rates):
    codebook = codebook.astype(float)
    for stretch, radius, rate in zip(order, radii, rates, strict=True):
        for sample in samples[stretch]:
            known, best = ~np.isnan(sample), best_unit(codebook, sample)
            for unit, weights in enumerate(codebook):
                pull = rate * neighbourhood(side, best, unit, radius)
                weights[known] -= pull * (weights[known] - sample[known])
    return codebook


def batch(codebook, side, samples, radii):
    codebook = codebook.astype(float)
    for radius in radii:
        best = [best_unit(codebook, sample) for sample in samples]
        for unit, weights in enumerate(codebook):
            pulls = np.array([neighbourhood(side, other, unit, radius) for other in best])
            for k, column in enumerate(samples.T):
                known = ~np.isnan(column)
                if known.any():
                    weights[k] = np.average(column[known], weights=pulls[known])
    return codebook


def are_neighbours(side, unit, other):
    if unit < 0 or other < 0:
        return False
    (row, column), (other_row, other_column) = divmod(unit, side), divmod(other, side)
    return abs(row - other_row) <= 1 and abs(column - other_column) <= 1
