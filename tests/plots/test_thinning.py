import numpy as np
import pytest

from islr_py.plots import thinning


def test_density_accounts_for_every_point_and_leaves_the_extremes_as_points():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    x[7], y[9] = 12, -15
    _, _, counts, is_apart = thinning.density(x, y)
    assert np.nansum(counts) + is_apart.sum() == len(x)
    assert is_apart[[7, 9]].all()
    assert is_apart.sum() < 1_000


def test_a_curve_of_points_is_sampled_with_its_tails_and_a_cloud_is_not():
    x, y = np.random.default_rng(0).standard_t(3, size=(2, 100_000))
    kept = thinning.stand_ins(np.sort(x), np.sort(y))
    assert len(kept) < 6_000
    assert {0, 1, 2, 99_997, 99_998, 99_999} <= set(kept)
    assert thinning.stand_ins(np.tanh(x), np.tanh(y)) is None


def test_a_long_line_keeps_its_ends_and_spikes():
    x, y = np.arange(100_003.0), np.zeros(100_003)
    y[[12_345, 77_777]] = 9, -9
    kept_x, kept_y = thinning.outline(x, y)
    assert len(kept_x) < 7_000
    assert {(0, 0), (12_345, 9), (77_777, -9), (100_002, 0)} <= set(
        zip(kept_x, kept_y, strict=True)
    )


def test_a_rug_keeps_its_ends():
    ticks = thinning.spread(np.arange(100_000.0)[::-1])
    assert (len(ticks), ticks[0], ticks[-1]) == (400, 0, 99_999)


@pytest.mark.parametrize("rows", [50, 100_000])
def test_a_robust_trend_ignores_wild_values_and_a_plain_one_does_not(rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, rows)
    y = 2 * x + rng.normal(0, 0.01, rows) + 5 * (np.arange(rows) % 10 == 0)
    at, robust = thinning.trend(x, y, robust=True)
    assert robust == pytest.approx(2 * at, abs=0.02)
    at, plain = thinning.trend(x, y, robust=False)
    assert np.mean(plain - 2 * at) == pytest.approx(0.5, abs=0.15)


def test_a_trend_through_groups_joins_their_means():
    x = np.repeat([1.0, 2.0], [90, 10]) + np.tile([0, 1e-15], 50)
    at, curve = thinning.trend(x, np.arange(100.0), robust=True)
    assert (at.tolist(), curve.tolist()) == (pytest.approx([1, 2]), [44.5, 94.5])
