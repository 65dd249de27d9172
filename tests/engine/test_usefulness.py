"""Whether filling helps a model, and the error against the share of cells hidden."""

import numpy as np
import pandas as pd
import pytest

from nsom_engine import Settings
from nsom_engine import usefulness as comparison
from nsom_engine.cli.main import main
from nsom_engine.cluster_settings import ClusterSettings
from nsom_engine.models.boosting import Target
from nsom_engine.settings import Role
from nsom_engine.support.errors import Cancelled, SettingsError
from nsom_engine.support.progress import Progress
from nsom_engine.usefulness import by_share_hidden, compare
from tests.engine import sheets

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = Settings(threads=1, clusters=ClusterSettings(count=1))


def table(length=300):
    """The target follows `total`, which has gaps, and which trees cannot add up for themselves."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(length, 5)), columns=list("abcde"))
    total = frame.sum(axis=1)
    frame["total"] = total.mask(random.random(length) < 0.5)
    return frame.assign(target=total + random.normal(0, 0.1, length))


@pytest.mark.parametrize(
    ("change", "measure"),
    [
        (lambda y: y, "Squared error"),
        (np.exp, "Squared log error"),
        (lambda y: np.where(y > 0, "yes", "no"), "Log loss"),
    ],
)
def test_a_good_fill_helps_the_trees(change, measure):
    frame = table()
    frame["target"] = change(frame["target"])
    made = compare(frame, 6, ["gmm"], SETTINGS)
    assert (made.measure, made.target) == (measure, "target")
    assert made.titles[made.baseline] == "Column mean"
    assert made.scores.shape == (2, 5)
    assert made.scores[1].mean() < 0.7 * made.scores[made.baseline].mean()


def test_the_imputer_learns_from_earlier_rows_and_never_from_the_target(monkeypatch):
    frame, fits, fit = table(120).set_index(sheets.months(120)), [], comparison.fit

    def watched(training, settings, progress):
        fits.append((training.index, fitted := fit(training, settings, progress)))
        assert settings.roles[6] == Role.IGNORED
        return fitted

    monkeypatch.setattr(comparison, "fit", watched)
    by_target = ClusterSettings(criterion="target", target=6, most=2)
    compare(frame.sample(frac=1, random_state=0), 6, ["kmeans"], Settings(clusters=by_target))
    assert [list(dates) for dates, _ in fits] == 2 * [
        list(frame.index[:n]) for n in range(20, 120, 20)
    ]
    assert not any(6 in fitted.coding.sources for _, fitted in fits)


def test_a_class_that_training_never_saw_costs_a_finite_loss():
    target = Target.of(np.repeat([0.0, 1, 2], 20), is_category=True, in_time=True)
    features = np.full((60, 1), np.nan)
    scores = [target.score(features, *split, Progress()) for split in target.splits(2, None)]
    assert scores == pytest.approx([np.log(3 * 21), np.log(3 * 41)])


def test_errors_rise_with_the_share_hidden():
    curves = by_share_hidden(sheets.table(), ["kmeans", "mean"], Settings(threads=1))
    assert curves.titles == ("Column mean", "K-means")
    assert curves.errors[0] == pytest.approx(1, abs=0.15)
    assert curves.errors[1, 0] < 0.6 * curves.errors[1, -1]


def test_the_trees_error_rises_with_the_share_hidden():
    curves = by_share_hidden(table(), ["gmm"], SETTINGS, target=6, shares=(0.1, 0.9))
    assert curves.measure == "Squared error"
    assert (curves.errors[:, 0] < curves.errors[:, 1] / 2).all()


@pytest.mark.parametrize(
    ("frame", "target", "method", "advice"),
    [
        (table(), 6, "l-som", "Choose from"),
        (table(), 9, "gmm", "from 0 to 6"),
        (table().dropna(), 6, "gmm", "share hidden"),
        (table(12), 6, "gmm", "at least 20"),
        (table().assign(target=lambda f: f.index.astype(str) + "x"), 6, "gmm", "numbers or categ"),
    ],
)
def test_a_senseless_comparison_says_why(frame, target, method, advice):
    with pytest.raises(SettingsError, match=advice):
        compare(frame, target, [method], SETTINGS)


def test_cancel_reaches_the_trees():
    frame, progress = table(), Progress()
    target = Target.of(frame["target"].to_numpy(), is_category=False, in_time=True)
    progress.cancel()
    with pytest.raises(Cancelled):
        target.score(frame.to_numpy(), *target.splits(1, None)[0], progress)


def test_the_command_line_prints_both_experiments(tmp_path, capsys):
    table(90).to_csv(tmp_path / "t.csv", index=False)
    flags = "--method gmm --clusters 1 --target target --compare gmm --share-hidden mean"
    assert main([str(tmp_path / "t.csv"), *flags.split()]) == 0
    printed = capsys.readouterr().out
    assert "Squared error of trees that predict target, over 5 folds" in printed
    assert "Squared error, by the share of cells hidden" in printed
