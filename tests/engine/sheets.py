"""Made-up sheets whose truth is known."""

import numpy as np
import pandas as pd


def months(count):
    return pd.date_range("2015-01-31", periods=count, freq="ME", name="Date")


def returns(length=48, width=12, seed=0, noise=0.008):
    """Three groups of funds around one market."""
    random = np.random.default_rng(seed)
    market = random.normal(0.005, 0.025, (length, 1))
    groups = random.normal(0, 0.015, (length, 3))[:, np.arange(width) % 3]
    values = market * random.uniform(0.6, 1.3, width) + groups
    values += random.normal(0, noise, (length, width))
    return pd.DataFrame(values, months(length), [f"Fund {j}" for j in range(width)])


def navs(length=48, width=12, seed=0):
    return 100 * (1 + returns(length, width, seed)).cumprod()


def table(length=200, seed=0):
    """Two kinds of row, a curve, a count and a yes/no column."""
    random = np.random.default_rng(seed)
    kind = random.random(length) < 0.4
    size = random.normal(np.where(kind, 8, 3), 1)
    angle = random.uniform(-2, 2, length)
    return pd.DataFrame(
        {
            "size": size,
            "angle": angle,
            "curve": angle**2 + random.normal(0, 0.1, length),
            "price": np.exp(0.4 * size + random.normal(0, 0.15, length)),
            "staff": random.poisson(3 * size.clip(0.1)).astype(float),
            "large": kind.astype(float),
        }
    )


def with_holes(frame, share=0.12, seed=0):
    """Inner gaps only: the first and last rows stay whole."""
    holes = np.random.default_rng([seed, 7]).random(frame.shape) < share
    holes[[0, -1]] = False
    return frame.mask(holes)


def scaled_error(completion, truth):
    errors = ((completion.estimate - truth) / truth.std()).to_numpy(dtype=float)
    return np.mean(errors[completion.filled.to_numpy()] ** 2)
