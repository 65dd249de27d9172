import numpy as np
import pytest
from scipy.spatial.distance import pdist

from nsom_engine import NsomError, som
from nsom_engine.som import batch, online, robust
from nsom_engine.som import nesting as measures
from nsom_engine.som.batch import Samples
from nsom_engine.som.nesting import l_weight, nest
from nsom_engine.som.robust import Axis
from nsom_engine.som.training import Map, Schedule, fit, project
from nsom_engine.support.progress import Progress
from nsom_engine.support.threads import Context
from tests.engine import references

SHAPES = [(1, 9, 3), (2, 12, 1), (3, 20, 7), (5, 30, 18), (9, 25, 6)]


def case(side, count, width, missing, seed=0):
    random = np.random.default_rng([seed, side, count])
    values = random.normal(size=(count, width)).astype(np.float32)
    gaps = random.random(values.shape) < missing
    gaps[np.arange(count), random.integers(width, size=count)] = False
    values[gaps] = np.nan
    return random.normal(size=(side * side, width)).astype(np.float32), values


def clusters(count=90, width=12, seed=0):
    random = np.random.default_rng(seed)
    groups = np.arange(count) % 3
    values = 3 * random.normal(size=(3, width))[groups] + 0.3 * random.normal(size=(count, width))
    return np.where(random.random(values.shape) < 0.15, np.nan, values), groups


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize(("side", "count", "width"), [*SHAPES, (4, 600, 5)])
def test_projection_follows_equations_1_and_2(side, count, width, missing):
    codebook, values = case(side, count, width, missing)
    placed = project(Samples(values), codebook, side)
    expected = [references.best_unit(codebook, sample) for sample in values]
    assert placed.best_units.tolist() == expected
    distances = np.nanmean((values - codebook[expected]) ** 2, axis=1)
    np.testing.assert_allclose(placed.distances, distances, rtol=1e-5)


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize(("side", "count", "width"), SHAPES)
def test_online_training_follows_equation_3(side, count, width, missing):
    codebook, values = case(side, count, width, missing)
    order = np.random.default_rng(1).integers(count, size=(3, count))
    radii, rates = np.array([2.5, 1.2, 0.6]), np.array([0.5, 0.2, 0.05])
    tiles = online.to_tiles(codebook)
    online.train_online(tiles, side, *Samples(values).known, order, radii, rates)
    expected = references.online(codebook, side, values, order, radii, rates)
    np.testing.assert_allclose(online.from_tiles(tiles, side * side), expected, atol=2e-4)


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize(("side", "count", "width"), SHAPES)
def test_batch_training_takes_weighted_means_of_observed_cells(side, count, width, missing):
    codebook, values = case(side, count, width, missing)
    samples, radii = Samples(values), np.array([2.5, 1.6, 1.2])
    expected = references.batch(codebook, side, values, radii)
    batch.train_batch(codebook, side, samples.zero_filled, *samples.gaps, radii)
    np.testing.assert_allclose(codebook, expected, atol=2e-5)


@pytest.mark.parametrize("algorithm", ["online", "batch"])
class TestTrain:
    def test_finds_clusters_and_repeats_with_its_seed(self, algorithm):
        values, groups = clusters()
        trained = som.train(values, side=8, epochs=20, algorithm=algorithm, seed=3)
        assert trained.codebook.shape == (64, 12)
        assert trained.distances.mean() < 0.2
        assert all(len(set(groups[trained.best_units == u])) <= 1 for u in range(64))
        again, other = (som.train(values, 8, 20, algorithm, seed) for seed in (3, 4))
        assert np.array_equal(trained.codebook, again.codebook)
        assert not np.array_equal(trained.codebook, other.codebook)

    def test_unfolds_a_square_onto_the_grid(self, algorithm):
        points = np.random.default_rng(0).random((300, 2))
        places = np.column_stack(np.divmod(som.train(points, 6, 30, algorithm).best_units, 6))
        assert np.corrcoef(pdist(points), pdist(places))[0, 1] > 0.9

    @pytest.mark.parametrize(("factor", "offset"), [(1e100, 0), (1e-100, 0), (1, 1e9)])
    def test_is_exact_far_from_zero_and_at_any_size(self, algorithm, factor, offset):
        values, _ = clusters()
        trained = som.train(values * factor + offset, 8, 20, algorithm)
        nearest = (trained.codebook[trained.best_units] - offset) / factor
        assert np.nanmean((nearest - values) ** 2) < 0.2

    def test_takes_empty_samples_and_components(self, algorithm):
        values, _ = clusters()
        values[4], values[:, 2] = np.nan, np.nan
        trained = som.train(values, 4, 5, algorithm)
        assert np.isfinite(trained.codebook).all()
        assert trained.best_units[4] == -1


@pytest.mark.parametrize(
    "arguments",
    [
        {"samples": [1.0, 2.0]},
        {"samples": [[np.nan]]},
        {"samples": [[1.0, np.inf]]},
        {"samples": [[1.0]], "side": 0},
        {"samples": [[1.0]], "algorithm": "fast"},
    ],
)
def test_train_refuses_what_it_cannot_use(arguments):
    with pytest.raises(NsomError):
        som.train(**arguments)


class TestEquation5:
    """Two dates × three series; series 1 is missing on date 0."""

    CELL = (np.array([0]), np.array([1]))

    def read(self, values, l_unit, x_unit):
        values = np.array(values, np.float32)
        return [
            axis.read(project(axis.samples(values), np.array([unit], np.float32), 1), self.CELL)
            for axis, unit in ((Axis.L, l_unit), (Axis.X, x_unit))
        ]

    def test_by_hand(self):
        # Series 1 is (?, 4) and its unit (10, 3): the distance is 1, and the estimate 10.
        # Date 0 is (1, ?, 5) and its unit (3, 20, 3): the distance is (4 + 4) / 2, the estimate 20.
        readings = self.read([[1, np.nan, 5], [0, 4, 0]], l_unit=[10, 3], x_unit=[3, 20, 3])
        assert l_weight(*readings) == pytest.approx(1 / (1 + 1 / 4))
        assert nest(*readings) == pytest.approx(0.8 * 10 + 0.2 * 20)

    @pytest.mark.parametrize(
        ("first_date", "l_unit", "x_unit", "expected"),
        [
            ([1, np.nan, 5], [10, 4], [3, 20, 3], 10),
            ([1, np.nan, 5], [10, 3], [1, 20, 5], 20),
            ([1, np.nan, 5], [10, 4], [1, 20, 5], 15),
            ([np.nan] * 3, [10, 3], [3, 20, 3], 10),
        ],
        ids=["exact series", "exact date", "both exact", "empty date"],
    )
    def test_zero_distances_and_empty_rows(self, first_date, l_unit, x_unit, expected):
        readings = self.read([first_date, [0, 4, 0]], l_unit, x_unit)
        assert nest(*readings) == pytest.approx(expected)


class TestRobust:
    def test_frequencies_count_only_the_maps_that_placed_both(self):
        placements = list(np.random.default_rng(0).integers(-1, 16, size=(7, 12)))
        frequencies = robust.neighbour_frequencies(placements, 4)
        for i, j in np.ndindex(12, 12):
            both = [(p[i], p[j]) for p in placements if min(p[i], p[j]) >= 0]
            expected = np.mean([references.are_neighbours(4, *units) for units in both])
            assert frequencies[i, j] == pytest.approx(expected)

    def test_resampling_drops_samples_and_components_yet_places_every_sample(self, monkeypatch):
        shapes, learn = [], robust.learn_codebook

        def watch(samples, *rest):
            shapes.append(samples.values.shape)
            return learn(samples, *rest)

        monkeypatch.setattr(robust, "learn_codebook", watch)
        samples, schedule = Samples(clusters(50, 20)[0]), Schedule(4, 5, "batch", 2, 1)
        units = robust.resampled_units(
            samples, np.arange(50), schedule, 0.4, Context((0,), Progress())
        )
        assert shapes == [(30, 12)]
        assert len(units) == 50
        assert units.min() >= 0

    def test_keeps_the_candidate_nearest_to_the_bootstrap(self, monkeypatch):
        values, _ = clusters()
        samples, schedule = Samples(values), Schedule(6, 10, "batch", 3, 0.8)
        context = Context((0,), Progress())
        good = fit(samples, schedule, context)
        shuffles = [np.random.default_rng(seed).permutation(good.best_units) for seed in range(3)]
        candidates = [Map(6, good.codebook, units, good.distances) for units in shuffles]
        candidates.insert(2, good)
        monkeypatch.setattr(robust, "fit_with_snapshots", lambda *_: (candidates.pop(), None))
        result = robust.fit_robust(samples, schedule, robust.Bootstrap(8, 4, 0.4), context)
        assert result.chosen is good
        assert np.nanmean(result.stability) > 0.6


def test_map_measures_by_hand():
    codebook = np.array([[0.0], [1.0], [4.0], [9.0]])
    assert measures.u_matrix(codebook, 2).tolist() == [[2.5, 4.5], [4.5, 6.5]]
    best_units = np.array([0, 3, 3, -1])
    assert measures.hits(best_units, 2).tolist() == [[1, 0], [0, 2]]
    means = measures.unit_means(np.array([0.5, 1.0, np.nan, 7.0]), best_units, 2)
    np.testing.assert_array_equal(means, [[0.5, np.nan], [np.nan, 1.0]])
