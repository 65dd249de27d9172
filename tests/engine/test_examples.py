from importlib.resources import files

import numpy as np
import pytest

from nsom_engine.examples import example_csv, synthetic_returns


def test_the_shipped_example_is_the_generators():
    shipped = files("nsom_resources") / "examples" / "synthetic_fund_returns.csv"
    assert shipped.read_text(encoding="utf-8") == example_csv()


def test_the_example_is_like_the_papers_funds():
    returns = synthetic_returns()
    correlations = returns.corr().to_numpy()[np.triu_indices(120, 1)]
    assert returns.shape == (120, 120)
    assert correlations.mean() == pytest.approx(0.1, abs=0.03)
    assert (correlations.min(), correlations.max()) == pytest.approx((-0.6, 0.8), abs=0.1)
    assert returns.kurt().median() > 0.5
