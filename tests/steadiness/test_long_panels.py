"""A long panel is fitted in windows. Here they are made short, so that a small one is too."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine import impute
from nsom_engine.data.status import Status
from nsom_engine.models import patches
from nsom_engine.validation import intervals as hints
from nsom_engine.validation import masks as sampling
from tests.engine import sheets
from tests.steadiness.extremes import assert_sound

LENGTH = 900


@pytest.fixture
def windows(monkeypatch):
    """How many each cut made."""
    counts, cut = [], patches.windows_of

    def counted(*arguments):
        counts.append(len(made := cut(*arguments)))
        return made

    monkeypatch.setattr(patches, "windows_of", counted)
    sizes = (
        (patches, "_USUAL_CELLS", "_FEWEST_ROWS"),
        (hints, "_CELLS_AT_ONCE", "_FEWEST_ROWS"),
        (sampling, "_PANEL_CELLS", "_FEWEST_PANEL_ROWS"),
    )
    for module, cells, rows in sizes:
        monkeypatch.setattr(module, cells, 1)
        monkeypatch.setattr(module, rows, 200)
    return counts


def ragged(frame):
    frame.iloc[:500, 1] = frame.iloc[350:, 2] = frame.iloc[:860, 3] = np.nan
    return frame


def sparse(frame):
    frame.iloc[np.arange(LENGTH) % 41 > 0, 1] = frame.iloc[300:480, 2] = np.nan
    return frame


@pytest.mark.parametrize(("shape", "edges"), [(ragged, "late"), (ragged, "all"), (sparse, "all")])
@pytest.mark.parametrize("make", [sheets.returns, sheets.navs])
def test_fills_intervals_and_draws_stay_sensible(make, shape, edges, windows):
    truth = make(LENGTH, 6).set_axis(pd.bdate_range("2015-01-01", periods=LENGTH))
    gappy = shape(sheets.with_holes(truth))
    result = impute(gappy, edges=edges, effort="quick")
    assert_sound(result)
    assert_sound(result.drawn(0))
    simple = impute(gappy, "interpolate" if make is sheets.navs else "mean", edges=edges)
    inner = result.status == Status.FILLED
    held = ((result.lower <= truth) & (truth <= result.upper)).to_numpy()[inner].mean()
    assert max(windows) > 1
    assert sheets.scaled_error(result, truth) < 0.85 * sheets.scaled_error(simple, truth)
    assert 0.8 < held < 0.98
