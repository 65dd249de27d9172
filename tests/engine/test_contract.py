"""The rules that every method keeps."""

import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nsom_engine import MapSettings, impute
from nsom_engine.data.status import Status
from nsom_engine.registry import METHODS
from nsom_engine.support.compiling import KERNELS
from nsom_engine.support.errors import Cancelled
from nsom_engine.support.progress import Progress
from tests.engine import sheets

SMALL_MAPS = MapSettings(largest_side=5, folds=2, resamples=3, candidates=2)
nan = np.nan


@pytest.fixture(params=METHODS)
def fill(request):
    def run(frame, **settings):
        before = frame.copy()
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            result = impute(frame, request.param, maps=SMALL_MAPS, **settings)
        assert_frame_equal(frame, before)
        check(frame, result)
        return result

    return run


def check(frame, result):
    present, filled = frame.notna().to_numpy(bool), result.filled.to_numpy(bool)
    for made in (result.frame, result.estimate, result.filled):
        assert made.index.equals(frame.index)
        assert made.columns.equals(frame.columns)
    assert not (present & filled).any()
    for made in (result.frame, result.estimate):
        cells = made.to_numpy(object)
        assert (cells[present] == frame.to_numpy(object)[present]).all()
        assert np.isfinite([cell for cell in cells[filled] if not isinstance(cell, str)]).all()
        assert (made.notna().to_numpy(bool) == (present | filled)).all()
    assert (result.reasons.to_numpy()[~present] != "").all()


@pytest.fixture(params=["returns", "navs", "table"])
def gappy(request):
    return sheets.with_holes(getattr(sheets, request.param)())


def test_fills_every_gap_alike_on_any_number_of_threads(fill, gappy):
    one, three = fill(gappy, seed=3, threads=1), fill(gappy, seed=3, threads=3)
    assert one.frame.notna().all(axis=None)
    assert_frame_equal(one.estimate, three.estimate, check_exact=True)


def test_the_order_of_dates_does_not_matter(fill):
    gappy = sheets.with_holes(sheets.returns())
    expected = fill(gappy).estimate
    assert_frame_equal(fill(gappy[::-1]).estimate[::-1], expected, check_exact=True)
    shuffled = fill(gappy.sample(frac=1, random_state=0)).estimate
    assert_frame_equal(shuffled.sort_index(), expected, check_exact=True, check_freq=False)


def test_dates_may_be_the_first_column(fill):
    gappy = sheets.with_holes(sheets.returns())
    assert_frame_equal(
        fill(gappy.reset_index()).frame.set_index("Date"), fill(gappy).frame, check_freq=False
    )


@pytest.mark.parametrize("factor", [1000, 1e-6])
def test_a_unit_changes_only_its_own_column(fill, gappy, factor):
    factors = np.where(np.arange(gappy.shape[1]) == 3, factor, 1)
    assert_frame_equal(fill(gappy * factors).estimate / factors, fill(gappy).estimate, rtol=1e-6)


@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_numbers_may_be_tiny_or_huge(fill, gappy, factor):
    continuous = gappy.iloc[:, :4]
    made = fill(continuous * factor).estimate / factor
    assert_frame_equal(made, fill(continuous).estimate, rtol=1e-4)


@pytest.mark.parametrize("layout", ["panel", "table"])
def test_empty_constant_twin_and_infinite_columns(fill, layout):
    frame = sheets.with_holes(sheets.returns(width=5))
    frame["twin"], frame["empty"], frame["constant"], frame["infinite"] = (
        frame.iloc[:, 0],
        nan,
        7.5,
        np.inf,
    )
    frame.iloc[4, 7:] = nan
    frame.iloc[9, 1] = -np.inf
    result = fill(frame, layout=layout)
    assert result.frame["constant"].eq(7.5).all()
    assert result.frame["twin"].notna().all()
    assert result.frame.iloc[:, :6].abs().where(result.filled).max(axis=None) < 0.3
    assert (result.status[:, 6] == Status.BLANK_EMPTY_COLUMN).all()
    assert result.status[4, 8] == Status.BLANK_EMPTY_COLUMN
    assert any("infinite" in note for note in result.notes)


@pytest.mark.parametrize("layout", ["panel", "table"])
@pytest.mark.parametrize(
    "cells",
    [
        [[nan, 2.5, 3.5], [4.5, nan, 6.5], [7.5, 8.5, nan]],
        [[1.5], [nan], [2.5]],
        [[1.5, nan], [nan, 2.5]],
        [[1.5, 2.5], [nan, nan], [2.5, 4.5]],
        [[1.5, nan], [2.5, nan], [nan, 3.5], [nan, 4.5]],
    ],
)
def test_tiny_sheets_are_filled_near_their_values(fill, cells, layout):
    frame = pd.DataFrame(cells)
    result = fill(frame, layout=layout, edges="all")
    assert result.frame.notna().all(axis=None)
    assert result.frame.abs().max(axis=None) < 2 * frame.max(axis=None)


@pytest.mark.parametrize(
    "frame", [pd.DataFrame(), pd.DataFrame({"a": []}), pd.DataFrame([[nan, 1]])]
)
def test_sheets_with_nothing_to_learn_from(fill, frame):
    assert not fill(frame).filled.to_numpy().any()


def test_a_complete_sheet_comes_back_as_it_is(fill):
    assert_frame_equal(fill(sheets.returns()).frame, sheets.returns(), check_exact=True)


@pytest.mark.parametrize("make", [sheets.returns, sheets.navs, sheets.table])
def test_one_column_or_hardly_any_values(fill, make):
    truth = make(120)
    for gappy in (sheets.with_holes(truth.iloc[:, :1]), sheets.with_holes(truth, 0.95)):
        result = fill(gappy, edges="all")
        assert result.frame.notna().all(axis=None)
        assert sheets.scaled_error(result, truth[gappy.columns]) < 4


def test_counts_and_yes_no_columns_get_their_own_kind_of_value(fill):
    result = fill(sheets.with_holes(sheets.table()))
    assert result.frame["large"].isin([0, 1]).all()
    assert (result.frame["staff"] % 1 == 0).all()
    assert result.frame["staff"].min() >= 0
    assert_frame_equal(
        result.estimate[["staff", "large"]].round(), result.frame[["staff", "large"]]
    )


def test_columns_keep_their_types_and_repeated_names(fill):
    frame = sheets.with_holes(sheets.table()).astype(
        {"size": "float32", "angle": "Float64", "staff": "Int64", "large": "boolean"}
    )
    frame["note"] = [None if row % 9 == 0 else f"note {row}" for row in range(len(frame))]
    frame.columns = ["a", "a", 3, "", "staff", "large", "note"]
    result = fill(frame)
    assert list(result.frame.dtypes) == list(frame.dtypes)
    assert result.frame.iloc[:, :6].notna().all(axis=None)
    assert not result.filled["note"].any()


@pytest.mark.parametrize(("edges", "blank"), [("late", 18), ("none", 20), ("all", 0)])
def test_edges(fill, edges, blank):
    frame = sheets.returns()
    frame.iloc[:10, 0] = frame.iloc[-8:, 1] = frame.iloc[-2:, 2] = frame.iloc[20, 0] = nan
    result = fill(frame, edges=edges)
    assert result.frame.isna().sum(axis=None) == blank
    assert result.filled.iloc[20, 0]
    assert (result.reasons.iloc[-1, 2] == "assumed late") == (edges != "none")


def test_stops_when_cancelled(fill):
    progress = Progress(lambda update: update.stage != "Finding the gaps" and progress.cancel())
    with pytest.raises(Cancelled):
        fill(sheets.with_holes(sheets.returns()), progress=progress)


def test_progress_never_goes_back(fill, gappy):
    fractions = []
    fill(gappy, progress=Progress(lambda update: fractions.append(update.fraction)))
    assert fractions
    assert fractions == sorted(fractions)
    assert fractions[-1] <= 1


def test_compiles_nothing_beyond_what_start_up_prepares(fill, gappy):
    fill(gappy)
    assert [kernel.__name__ for kernel, _ in KERNELS if len(kernel.signatures) > 1] == []
