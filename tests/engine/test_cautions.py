"""The note on columns that tested badly."""

import numpy as np
import pandas as pd

from nsom_engine import impute


def walks():
    random = np.random.default_rng(0)
    common = random.normal(size=(400, 1)).cumsum(axis=0)
    frame = pd.DataFrame(common + random.normal(size=(400, 3)).cumsum(axis=0), columns=[*"ABC"])
    frame.index = pd.date_range("2020-01-01", periods=400)
    return frame.mask(random.random(frame.shape) < 0.1)


def test_a_column_that_beats_its_mean_but_loses_to_a_line_is_named():
    result = impute(walks(), "kmeans")
    assert not result.evidence.ranking.no_better_than_mean.size
    said = "A, B and C could not be filled clearly better than with a straight line."
    assert any(note.endswith(said) for note in result.notes)


def test_nothing_is_said_of_columns_that_tested_well():
    assert not any("could not be filled" in note for note in impute(walks(), effort="quick").notes)
