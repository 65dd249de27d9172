import numpy as np
import pytest

from nsom_engine import impute
from nsom_engine.data.status import Status
from nsom_engine.explaining import explain
from nsom_engine.support.errors import SettingsError
from tests.engine import sheets


def with_gap(frame, row, column):
    frame = sheets.with_holes(frame, 0.05)
    frame.iloc[row] = frame.iloc[row].fillna(frame.iloc[row].mean())
    frame.iloc[row, column] = np.nan
    return frame


@pytest.mark.parametrize("make", [sheets.returns, sheets.navs])
@pytest.mark.parametrize("step", [1, -1])
def test_the_votes_add_up_to_each_fill(make, step):
    result = impute(sheets.with_holes(make())[::step], effort="quick")
    for row, column in np.argwhere(result.filled.to_numpy())[::7]:
        found = explain(result, row, column)
        assert found.value == found.estimate == result.frame.iat[row, column]
        assert found.interval == (result.lower.iat[row, column], result.upper.iat[row, column])
        total = sum(vote.weight * vote.estimate for vote in found.votes)
        assert total == pytest.approx(found.estimate, rel=1e-4, abs=1e-7)


def test_the_two_maps_add_up_to_the_nested_fill():
    result = impute(with_gap(sheets.returns(), 20, 3), "nested-som")
    maps = explain(result, 20, 3).maps
    blended = maps.l_weight * maps.l_som + (1 - maps.l_weight) * maps.x_som
    assert blended == pytest.approx(result.frame.iat[20, 3], abs=1e-7)


def test_peers_are_the_funds_of_the_same_group_with_what_they_reported():
    frame = with_gap(sheets.returns(120), 20, 3)
    peers = explain(impute(frame, "kmeans"), 20, 3).peers
    assert {peer.column for peer in peers[:3]} == {0, 6, 9}
    assert [peer.value for peer in peers] == [frame.iat[20, peer.column] for peer in peers]
    assert peers[0].correlation == pytest.approx(frame.corr().iat[3, peers[0].column], abs=0.01)


def test_navs_are_compared_by_their_changes():
    frame = sheets.navs(120)
    frame.iloc[20, 3] = np.nan
    peers = explain(impute(frame, "kmeans"), 20, 3).peers
    assert {peer.column for peer in peers[:3]} == {0, 6, 9}
    assert peers[0].change == pytest.approx(frame.pct_change().iat[20, peers[0].column])


def test_a_date_that_repeats_is_the_most_similar_unless_it_is_in_the_future():
    frame = sheets.returns(60)
    frame.iloc[50] = frame.iloc[40]
    frame.iloc[40, 3] = np.nan
    nearest = explain(impute(frame, "kmeans"), 40, 3).similar_rows[0]
    assert (nearest.row, nearest.value, nearest.distance) == (50, frame.iat[50, 3], 0)
    from_past = explain(impute(frame, past_only=True), 40, 3).similar_rows
    assert max(similar.row for similar in from_past) < 40


def test_a_category_has_chances_and_peers():
    frame = sheets.table()
    frame["large"] = np.where(frame["large"], "big", "small")
    truth, frame.iloc[5, 5] = frame.iat[5, 5], None
    found = explain(impute(frame, effort="quick"), 5, 5)
    assert found.estimate == found.chances[0][0] == truth
    assert sum(share for _, share in found.chances) == pytest.approx(1)
    assert frame.columns[found.peers[0].column] == "size"


def test_a_corrected_cell_keeps_the_runs_estimate_and_the_mean_claims_no_peers():
    result = impute(with_gap(sheets.returns(), 20, 3), "mean")
    found = explain(result.corrected({(20, 3): 0.5}), 20, 3)
    assert (found.status, found.value) == (Status.FILLED_BY_HAND, 0.5)
    assert found.estimate == result.frame.iat[20, 3]
    assert found.peers == found.similar_rows == found.votes == ()
    assert explain(result, 0, 0).estimate is None
    with pytest.raises(SettingsError):
        explain(result, 48, 0)
