import numpy as np
import pytest
from scipy.special import logsumexp

from svmscratch.implicit_bias.experiments import network as module
from svmscratch.implicit_bias.experiments.network import Network
from svmscratch.implicit_bias.experiments.training import train

H = 1e-6  # central differences are then off by about 1e-10
either = pytest.mark.parametrize("biases", [True, False])


def small(biases, dtype=np.float64):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(20, 5)), rng.integers(3, size=20)
    network = Network(X.astype(dtype), y, [7, 8, 6, 3], biases=biases)
    network.w[:] = 0.5 * rng.normal(size=network.w.size)
    network.evaluate()
    return network


def differences(network, measure):
    """The derivative of measure(loss) in each weight."""
    start, rows = network.w.copy(), []
    for move in H * np.eye(len(start)):
        network.w[:] = start + move
        ahead = measure(network.evaluate())
        network.w[:] = start - move
        rows.append((ahead - measure(network.evaluate())) / (2 * H))
    network.w[:] = start
    network.evaluate()
    return np.array(rows)


def hessian(network):
    return differences(network, lambda loss: network.gradient.copy())


@either
def test_the_loss_margin_and_predictions_follow_their_definitions(biases):
    network = small(biases)
    X, y = network.a[0], network.truth[1]
    scores = X
    for k, (W, b) in enumerate(network.layers(network.w)):
        scores = (np.maximum(scores, 0) if k else scores) @ W + b
    pairs = list(zip(scores, y, strict=True))
    assert network.evaluate() == pytest.approx(np.mean([logsumexp(s) - s[c] for s, c in pairs]))
    lead = min(s[c] - np.delete(s, c).max() for s, c in pairs)
    assert network.normalised_margin() == pytest.approx(lead / np.linalg.norm(network.w) ** 4)
    assert network.predict(X).tolist() == scores.argmax(axis=1).tolist()


@either
def test_the_gradient_matches_finite_differences(biases):
    network = small(biases)
    expected = differences(network, float)
    assert network.gradient == pytest.approx(expected, abs=1e-8)


@either
def test_hessian_products_match_finite_differences(biases):
    network = small(biases)
    expected = hessian(network)
    products = np.array([network.hessian_times(v) for v in np.eye(len(expected))])
    assert products == pytest.approx(expected, abs=1e-7)


@pytest.mark.slow
@either
def test_every_warm_started_sharpness_is_the_top_eigenvalue(biases):
    X, y = small(biases).a[0], small(biases).truth[1]
    run = train(small(biases, np.float32), 0.1, 8, test=(X, y))
    assert run.measured_t.tolist() == list(range(9))
    exact = small(biases)
    for t in run.measured_t:
        assert run.loss[t] == pytest.approx(exact.evaluate(), rel=1e-5)
        top = np.linalg.eigvalsh(hessian(exact))[-1]
        assert run.sharpness[t] == pytest.approx(top, rel=module.FLOAT32_RESIDUAL)
        assert run.test_accuracy[t] == np.mean(exact.predict(X) == y)
        exact.w -= 0.1 * exact.gradient


def test_a_flat_loss_has_sharpness_zero():
    network = small(biases=False)
    network.w[:] = 0
    network.evaluate()
    assert network.sharpness(np.ones_like(network.w))[0] == 0


@either
def test_scaling_keeps_the_margin_only_without_biases(biases):
    network = small(biases)
    before = network.normalised_margin()
    network.w *= 3
    network.evaluate()
    assert (network.normalised_margin() == pytest.approx(before)) is not biases


def test_the_first_weights_have_the_variance_asked_for():
    network = Network(np.ones((1, 400)), [0], [200, 100], biases=True)
    network.initialise(np.random.default_rng(0), 2)
    for W, b in network.layers(network.w):
        assert W.var() == pytest.approx(2 / len(W), rel=0.03)
        assert not b.any()


def test_rises_are_counted():
    run = train(small(biases=True), 1.0, 30)
    rose = [t for t in range(1, 31) if run.loss[t] > run.loss[t - 1]]
    assert (run.rises, run.last_rise) == (len(rose), rose[-1])


def test_a_run_that_diverges_stops_and_says_so():
    run = train(small(False, np.float32), 1e12, 30)
    assert "diverged" in run.stopped
    assert np.isfinite(run.loss).all() and len(run.margin) == len(run.t) < 30
