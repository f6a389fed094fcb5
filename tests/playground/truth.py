"""Random scenes, and a check of all that the playground says of one.

Nothing here calls the package's kernels, solvers or KKT check. The page's own captions are turned
back into an f, which must be the one that is drawn, and cvxopt and linprog judge its claims.
"""

import re
from dataclasses import dataclass
from itertools import product

import cvxopt
import numpy as np
from scipy.optimize import linprog

from svmscratch.playground.scene import Scene
from tests.playground.pictures import covers, ringed, signed_bars, vertices

KINDS = list(
    product(
        ["classify", "regress", "outliers"], ["linear", "rbf", "poly", "sigmoid"], ["svm", "smo"]
    )
) + [("classify", kernel, "descent") for kernel in ("linear", "rbf", "poly", "sigmoid")]
NUMBER = r"-?[\d.]+(?:e[-+]\d+)?"
CAPTION = re.compile(rf"alpha ({NUMBER}), .*? ({NUMBER})(?::|\. In the SVM:) (.+)")
SHOWN_TO = 6e-4  # A caption has four digits.
CELL = 0.08  # of the grid, in the default window


def random_scene(seed):
    """Successive seeds go through every kind. A third of the scenes have ties, on a lattice."""
    rng = np.random.default_rng(seed)
    task, kernel, view = KINDS[seed % len(KINDS)]
    n = rng.integers(2, 16)
    X = rng.uniform(-3.5, 3.5, (n, 2)).round(0 if rng.random() < 1 / 3 else 2).clip(-3.5, 3.5)
    noise = 0 if view == "descent" and rng.random() < 0.8 else rng.choice([0, 2])
    scores = X @ rng.normal(size=2) + noise * rng.normal(size=n)
    y = np.where(scores > np.median(scores), 1, -1)
    return Scene(
        task=task,
        kernel=kernel,
        view=view,
        C=float(rng.choice([0.01, 0.3, 1, 10, 100, np.inf])),
        gamma=float(rng.choice([0.05, 0.2, 0.5])),
        degree=int(rng.integers(1, 4)),
        coef0=float(rng.choice([0, 1, 1, -0.5])),
        intercept=bool(rng.random() < 0.7),
        epsilon=float(rng.choice([0.1, 0.5, 2])),
        nu=float(rng.choice([0.1, 0.3, 0.5, 0.8])),
        step=float(rng.choice([0, 1, 3, 12, 40, np.inf, np.inf])),
        points=tuple(zip(*X.T.tolist(), y.tolist(), strict=True)),
    )


def slow_scene():
    """SMO would take the site minutes on this."""
    places = np.random.default_rng(0).uniform(-3.9, 3.9, (600, 2)).round(2).tolist()
    points = tuple((x, y, 1) for x, y in places)
    return Scene("regress", C=1e4, kernel="poly", degree=8, points=points)


class Model:
    """A scene's dual: maximise p.beta - epsilon |beta| - beta.K.beta / 2 over a box."""

    def __init__(self, scene):
        self.scene = scene
        self.n = n = len(scene.points)
        self.regress = scene.task == "regress"
        self.X = scene.places[:, :1] if self.regress else scene.places
        self.K = self.kernel(self.X)
        self.y = scene.labels if scene.task == "classify" else np.ones(n)
        self.C = 1.0 if scene.task == "outliers" else scene.C
        if scene.view == "descent":
            self.C = np.inf
        targets = {"classify": self.y, "regress": scene.places[:, 1], "outliers": np.zeros(n)}
        self.p = targets[scene.task]
        self.epsilon = scene.epsilon if self.regress else 0.0
        self.has_b = scene.intercept or scene.task == "outliers"
        self.total = scene.nu * n if scene.task == "outliers" else 0.0
        values, vectors = np.linalg.eigh(self.K)
        kept = values > 1e-12 * max(values.max(), 1e-9)
        self.features = vectors[:, kept] * np.sqrt(values[kept])
        self.convex = scene.kernel in ("linear", "rbf") or (
            scene.kernel == "poly" and scene.coef0 >= 0
        )

    def kernel(self, A):
        scene = self.scene
        if scene.kernel == "rbf":
            return np.exp(-scene.gamma * ((A[:, None] - self.X) ** 2).sum(axis=2))
        if scene.kernel == "linear":
            return A @ self.X.T
        inner = scene.gamma * A @ self.X.T + scene.coef0
        return np.tanh(inner) if scene.kernel == "sigmoid" else inner**scene.degree

    def constraints(self):
        """The matrix that gives beta from variables that are at least 0."""
        if self.regress:
            return np.hstack([np.eye(self.n), -np.eye(self.n)])
        return np.diag(self.y * 1.0)

    def has_a_hard_margin(self):
        """Whether some f is on the right side of every margin, or within every tube."""
        B = self.constraints()
        A = B.T @ np.column_stack([self.features, self.has_b * np.ones(self.n)])
        needed = B.T @ self.p - self.epsilon
        return linprog(np.zeros(A.shape[1]), -A, -needed, bounds=(None, None)).status == 0

    def best_beta(self):
        """By cvxopt, or None if it does not converge."""
        B = self.constraints()
        m = B.shape[1]
        G, h = -np.eye(m), np.zeros(m)
        if np.inf > self.C:
            G, h = np.vstack([G, np.eye(m)]), np.append(h, np.full(m, self.C))
        parts = [B.T @ self.K @ B, self.epsilon - B.T @ self.p, G, h]
        if self.has_b:
            parts += [B.sum(axis=0, keepdims=True), np.array([self.total])]
        options = {"show_progress": False, "abstol": 1e-12, "reltol": 1e-11, "feastol": 1e-9}
        try:
            found = cvxopt.solvers.qp(*map(cvxopt.matrix, parts), options=options)
        except (ValueError, ArithmeticError):
            return None
        return B @ np.ravel(found["x"]) if found["status"] == "optimal" else None


@dataclass
class Said:
    """What the captions say. `slack` is 0 on the edge, and above 0 for a point that is past it."""

    alpha: np.ndarray
    beta: np.ndarray
    f: np.ndarray
    slack: np.ndarray
    kinds: list

    @classmethod
    def of(cls, model, captions):
        alpha, value, kinds = zip(
            *(CAPTION.search(text).groups() for text in captions), strict=True
        )
        alpha, value = np.array(alpha, dtype=float), np.array(value, dtype=float)
        if model.regress:
            return cls(alpha, alpha, model.p - value, np.abs(value) - model.epsilon, kinds)
        return cls(alpha, model.y * alpha, model.y * value, np.abs(model.p) - value, kinds)


def check(scene, shown):
    """Assert that what is shown is true, and return a word for what sort of answer it is."""
    model = Model(scene)
    everything = " ".join([shown["title"], shown["text"], *shown.get("points", [])])
    assert not re.search(r"\bnan\b|\binf\b|-0\b(?!\.)", everything)
    assert not re.search(r"b\xa0=\xa0\S+e-(1\d|[2-9]\d)", everything)
    if scene.view == "descent":
        assert not re.search(r"\bC\b", everything)  # Its slider is off.
    if shown["title"] == "No answer":
        one_class = scene.task == "classify" and len(set(scene.labels)) == 1
        assert one_class or not model.convex or scene.view == "descent"
        assert one_class or not (model.convex and _is_easy(model))
        return "no answer"
    if "proof" in shown["paths"] and shown["paths"]["proof"]:
        _check_certificate(model, shown)
        return "no margin"
    said = Said.of(model, shown["points"])
    _check_regions(model, shown, said)
    if scene.view == "descent":
        _check_descent(model, shown, said)
    else:
        _check_answer(model, shown, said)
    if not shown["good"]:
        return "not yet"
    if not model.convex:
        return "stationary"
    return _check_optimum(model, shown, said)


def _is_easy(model):
    beta = model.best_beta() if model.has_a_hard_margin() else None
    return beta is not None and np.abs(beta).sum() * np.abs(model.K).max() < 1e3


def _check_certificate(model, shown):
    scene = model.scene
    weights = np.array([float(text.split()[1]) for text in shown["points"]])
    _assert_rings(scene, shown["paths"]["proof"], weights > 0)
    assert np.inf == model.C and not shown["paths"].get("boundary")
    beta = weights * np.sign(signed_bars(scene, shown["bars"]) + 1e-9 * model.y)
    if not model.regress:
        assert np.abs(model.K @ beta).max() <= 2 * SHOWN_TO * np.abs(model.K).max()
    if "float64" not in shown["text"]:
        assert not model.convex or not model.has_a_hard_margin()


def _assert_rings(scene, path, wanted):
    rows = ringed(scene, path)[0] if path else []
    assert sorted(map(tuple, scene.places[rows])) == sorted(map(tuple, scene.places[wanted]))


def _check_regions(model, shown, said):
    """Each point is in the region that its caption says, and a missing curve is explained."""
    scene, paths = model.scene, shown["paths"]
    assert bool(paths.get("boundary")) or shown["remark"]
    if "f is constant" in shown["remark"]:
        assert np.ptp(said.f) <= SHOWN_TO * (1 + np.abs(model.p).max())
        assert model.regress or not (paths.get("boundary") or paths.get("margins"))
    if model.regress:
        return
    clear = np.ones(model.n, dtype=bool)
    if paths.get("boundary"):
        curve = vertices(scene, paths["boundary"])
        clear = np.abs(scene.places[:, None] - curve).max(axis=2).min(axis=1) > 2 * CELL
    clear &= np.abs(said.f) > (1e-3 if scene.task == "outliers" else 0) * np.abs(model.K).max()
    region = paths.get("positive-region") or ""
    inside = covers(scene, region, scene.places) if region else np.zeros(model.n, dtype=bool)
    assert np.array_equal(inside[clear], said.f[clear] > 0)


def _check_answer(model, shown, said):
    """The captions' alphas make the f that is drawn, and each kind and the verdict follow."""
    scene, paths = model.scene, shown["paths"]

    def error(K):
        return SHOWN_TO * (np.abs(K) @ np.abs(said.beta)) + 1e-9

    errors = error(model.K) + SHOWN_TO * (np.abs(said.f) + np.abs(model.p))
    best = errors.argmin()
    b = (said.f - model.K @ said.beta)[best] if model.has_b else 0.0
    assert (np.abs(model.K @ said.beta + b - said.f) <= errors + errors[best]).all()
    if written := re.search(rf"b\xa0=\xa0({NUMBER})\.", shown["text"]):
        assert abs(float(written[1]) - b) <= errors[best] + SHOWN_TO * abs(b)

    # A curve passes between two nodes of the grid at which f is on either side of its level.
    edge = model.epsilon if model.regress else 1
    for name, levels in (("boundary", [0]), ("margins", [-edge, edge])):
        if not paths.get(name):
            continue
        places = vertices(scene, paths[name])[::7]
        nearest = np.round((places - scene.corners[0]) / CELL)
        shifts = product([-1, 0, 1], repeat=2)
        nodes = np.vstack([scene.corners[0] + (nearest + shift) * CELL for shift in shifts])
        K = model.kernel(nodes[:, :1] if model.regress else nodes)
        f = K @ said.beta + b
        values = nodes[:, 1] - f if model.regress else f
        low = (values - error(K) - errors[best]).reshape(-1, len(places)).min(axis=0)
        high = (values + error(K) + errors[best]).reshape(-1, len(places)).max(axis=0)
        assert np.any([(low <= level) & (level <= high) for level in levels], axis=0).all()

    _assert_rings(scene, paths["support"], said.alpha != 0)
    size = np.abs(said.alpha)
    for kind, alpha, slack in zip(said.kinds, size, said.slack, strict=True):
        near = 1e-6 * max(1, np.abs(model.K).max())
        if kind == "free support vector":
            assert 0 < alpha < model.C and (abs(slack) <= near or alpha < 1e-7)
        elif kind.startswith("support vector at"):
            assert alpha == model.C and slack >= -near
        elif kind.startswith("touching"):
            assert alpha == 0 and slack == 0
        elif kind == "violates KKT":
            pulls_the_wrong_way = model.regress and alpha > 0
            assert (
                (alpha > 0 and slack < 0) or (alpha < model.C and slack > 0) or pulls_the_wrong_way
            )
        else:
            assert alpha == 0 and slack < 0
    violators = np.array(said.kinds) == "violates KKT"
    if scene.view == "smo":
        _assert_rings(scene, paths["violating"], violators)
    assert not (shown["good"] and violators.any())
    assert shown["good"] == ("conditions hold" in shown["title"])
    if model.has_b:
        assert abs(said.beta.sum() - model.total) <= SHOWN_TO * size.sum()
    if scene.view == "svm":
        assert int(shown["text"].split()[0]) == np.count_nonzero(size)


def _check_descent(model, shown, said):
    scene, paths = model.scene, shown["paths"]
    margins = model.y * said.f
    # A measured alpha falls as the margin under descent's own f rises.
    farther = margins[:, None] > margins + 2 * SHOWN_TO * np.abs(margins) + 1e-6
    assert (said.alpha[:, None] <= said.alpha)[farther].all()
    shares = said.alpha / said.alpha.max()
    if not np.isclose(shares, 0.01, rtol=2e-3).any():
        _assert_rings(scene, paths["support"], shares > 0.01)
    assert "measured alphas" in shown["title"] and "alphas' own f" in shown["text"]

    A = np.column_stack([model.X, np.ones(model.n)])
    if scene.kernel == "linear" and paths["boundary"] and np.linalg.cond(A.T @ A) < 1e3:
        *w, b = np.linalg.lstsq(A, said.f)[0]
        distances = (vertices(scene, paths["boundary"]) @ w + b) / np.linalg.norm(w)
        assert np.abs(distances).max() < 0.05

    beta = model.best_beta() if model.convex else None
    if beta is not None:
        scores = model.K @ beta
        heaviest = np.abs(beta).argmax()
        svm_margins = model.y * (scores + model.y[heaviest] - scores[heaviest])
        beyond = np.array(said.kinds) == "beyond the margin"
        assert (svm_margins[~beyond] < 1.001).all() and (svm_margins[beyond] > 1).all()


def _check_optimum(model, shown, said):
    """What passes the check has the optimum's f, and is rightly called constant or not unique."""
    beta = model.best_beta()
    if beta is None:
        return "unchecked"
    rng = np.random.default_rng(0)
    K = model.kernel(np.vstack([model.X, rng.uniform(-4, 4, (30, model.X.shape[1]))]))
    terms = (np.abs(K) @ np.abs(said.beta)).max()
    assert np.ptp(K @ (said.beta - beta)) <= 4 * SHOWN_TO * terms + 1e-4

    variation = np.ptp(K @ beta)
    if "f is constant" in shown["remark"]:
        assert variation <= 1e-4 * terms + 1e-4
        return "constant"
    assert variation > 1e-10 * terms
    if model.scene.view == "descent":
        return "arrived"
    repeats = _has_other_alphas(model, said)
    assert ("Alpha is not unique" in shown["text"]) == repeats
    return "not unique" if repeats else "optimum"


def _has_other_alphas(model, said):
    """Whether the alphas on the edge can move within the box, and keep w and their sum."""
    rows = np.flatnonzero(said.slack == 0)
    if not len(rows):
        return False
    sides = np.sign(model.p - said.f) if model.regress else model.y
    if model.scene.kernel == "rbf":  # Only copies of a point are dependent.
        features = (model.X[:, None] == model.X).all(axis=2)
    else:
        features = model.features
    A = np.column_stack([features, model.has_b * np.ones(model.n)])[rows].T * sides[rows]
    size = np.abs(said.alpha[rows])
    bounds = np.column_stack([np.where(size > 0, -1, 0), np.where(size < model.C, 1, 0)])
    direction = np.random.default_rng(0).normal(size=len(rows))
    moves = [linprog(sign * direction, A_eq=A, b_eq=0 * A[:, 0], bounds=bounds) for sign in (-1, 1)]
    return any(move.fun < -1e-3 for move in moves)
