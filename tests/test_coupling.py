import numpy as np
import pytest

from svmscratch import coupling


@pytest.mark.parametrize("iterations", [1, coupling.MOST_ITERATIONS])
@pytest.mark.parametrize("spread", [0, 1, 30])
@pytest.mark.parametrize("classes", [3, 12, 20, 170])
def test_coupling_minimises_the_disagreement(classes, spread, iterations, monkeypatch):
    monkeypatch.setattr(coupling, "MANY_POINTS", 4)
    monkeypatch.setattr(coupling, "ENTRIES_AT_ONCE", 4 * classes**2)
    monkeypatch.setattr(coupling, "MOST_ITERATIONS", iterations)
    random = np.random.default_rng(0)
    i, j = np.triu_indices(classes, 1)
    strengths = spread * random.normal(size=(7, classes))
    wins = 1 / (1 + np.exp(strengths[:, j] - strengths[:, i] + random.normal(size=(7, len(i)))))
    wins[0] = 0.5  # This row is solved at once, while the others go on.
    for row, p in zip(wins.clip(1e-7, 1 - 1e-7), coupling.couple(wins, classes), strict=True):
        r = np.zeros((classes, classes))
        r[i, j] = row
        r[j, i] = 1 - row
        gradient = np.square(r).sum(axis=0) * p - (r * r.T) @ p
        assert np.ptp(gradient) < 1e-13
        assert p.sum() == pytest.approx(1) and p.min() > 0
