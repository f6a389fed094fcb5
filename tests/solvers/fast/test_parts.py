"""What both block solvers share: the Newton step, the choice of a block, and the store."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from svmscratch import RBF
from svmscratch._numerics.augmented import augmented_features
from svmscratch.solvers.fast import large
from svmscratch.solvers.fast.cache import RowCache
from svmscratch.solvers.fast.rows import MISSING, KernelRows
from svmscratch.solvers.fast.steps import Box


def newton(K, slope, upper, groups=(0, 0, 0), budget=1e9):
    groups = np.array(groups, np.int32)
    box = Box(np.full(len(K), -10.0), np.array(upper, float), groups, int(groups.max()) + 1)
    beta, after = np.zeros(len(K)), np.array(slope, float)
    large._newton_step(large._all_loaded(K), after, beta, box, float(budget))
    assert_allclose(after, slope - K @ beta, atol=1e-9)
    return beta


@pytest.mark.slow
def test_newton_steps_solved_by_hand():
    # With K = I the step is the slope, less its mean over a group's variables that still move.
    assert_allclose(newton(np.eye(3), [6, 2, 1], [9, 9, 9]), [3, -1, -2])
    assert_allclose(newton(np.eye(4), [6, 2, 1, 3], [9] * 4, [0, 0, 1, 1]), [2, -2, -1, 1])
    held = newton(np.eye(3), [6, 2, 1], [1, 9, 9])
    assert held[0] == 1
    assert_allclose(held, [1, 0, -1], atol=1e-9)
    assert not newton(np.eye(3), [6, 2, 1], [9, 9, 9], budget=1).any()


@pytest.mark.slow
def test_newton_follows_a_flat_direction_to_a_bound_and_leaves_an_indefinite_kernel_alone():
    assert_allclose(newton(np.ones((3, 3)), [1, 0, -1], [10] * 3)[::2], [10, -10])
    assert not newton(np.diag([1.0, -3.0, 1.0]), [1, 2, 4], [9] * 3).any()


@pytest.mark.parametrize("seed", range(5))
def test_a_block_has_the_worst_violator_of_every_queue(seed):
    rng = np.random.default_rng(seed)
    slope, groups = rng.normal(size=500), rng.integers(2, size=500, dtype=np.int32)
    block = large._choose(slope, np.abs(slope), groups, 0.5, 7)
    assert len(set(block)) == len(block) == 28 and (np.abs(slope[block]) > 0.5).all()
    for group in (0, 1):
        own = np.where(groups == group, slope, 0)
        assert {own.argmax(), own.argmin()} <= set(block)
    roomy = large._choose(slope, np.abs(slope), groups, 0.5, 500)
    assert sorted(roomy) == np.flatnonzero(np.abs(slope) > 0.5).tolist()


def store(kind, with_features, values, *part_edges):
    X, kernel = np.random.default_rng(0).normal(size=(40, 120)), RBF(0.01)
    augmented = augmented_features(kernel, X)[0] if with_features else None
    points = np.arange(39, 9, -1)
    features = augmented(X[points], float) if augmented else np.empty((30, 0))
    arguments = (
        kernel,
        X,
        points,
        augmented,
        features,
        np.empty(values),
        lambda work, n, _: work(0, n),
    )
    return kind(*arguments, *part_edges), kernel(X[points], X[points])


@pytest.mark.parametrize("with_features", [True, False])
def test_a_row_is_stored_once_and_only_for_the_parts_that_want_it(with_features):
    edges = np.array([0, 5, 12, 30])
    rows, K = store(KernelRows, with_features, 900, edges)
    wanted = np.random.default_rng(1).random((3, 30)) < 0.3
    rows.fetch(wanted & (np.arange(30) < 15))
    rows.fetch(wanted)
    assert ((rows.offsets != MISSING) == wanted).all()
    assert rows.used == wanted.sum(axis=1) @ np.diff(edges)
    for part, point in np.argwhere(wanted):
        expected = K[point, edges[part] : edges[part + 1]]
        assert_allclose(rows.memory[rows.offsets[part, point] :][: len(expected)], expected)


@pytest.mark.parametrize("with_features", [True, False])
@pytest.mark.parametrize("values", [0, 100, 300, 900])
def test_the_cache_is_right_however_small_it_is_and_after_shrinking(with_features, values):
    cache, K = store(RowCache, with_features, values)
    rng = np.random.default_rng(2)
    for turn in range(12):
        if turn % 5 == 4:
            kept = np.sort(rng.permutation(len(K))[:-4])
            cache.shrink_to(kept)
            K = K[np.ix_(kept, kept)]
        moved, change, gradient = rng.permutation(len(K))[:6], rng.normal(size=6), np.zeros(len(K))
        cache.subtract(gradient, moved, change, change > 0)
        assert_allclose(gradient, -change @ K[moved], atol=1e-12)
        for block in (moved[:2], np.arange(0, len(K), 2)):
            assert_allclose(cache.among(block), K[np.ix_(block, block)], atol=1e-12)
