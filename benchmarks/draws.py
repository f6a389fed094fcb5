"""Random fits for search.py: a model, its settings and its data, all decided by one seed."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import sets
import violation
from scipy import sparse
from versus import Case

# Each table gives the relative chance of each choice.
MODELS = {"SVC": 5, "NuSVC": 1.5, "SVR": 1.5, "NuSVR": 1, "OneClassSVM": 1}
KERNELS = {"rbf": 4, "linear": 2.5, "poly": 2, "sigmoid": 0.7, "precomputed": 0.8}
SOURCES = {"overlapping": 3, "far": 2, "binary": 1, "real": 3, "text": 1}
SCALES = {"standardised": 5, "raw": 2, "lognormal": 1, "offset": 1}

MOST_ROWS = 8000
MOST_PRECOMPUTED_ROWS = 4000  # The matrix of more would fill the memory.
MOST_PREDICTED_ROWS = 5000
MOST_CLASSES = 300


class Dice:
    """The kinds of random choice that a draw makes."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, chances: dict[Any, float]) -> Any:
        shares = np.array(list(chances.values())) / sum(chances.values())
        return list(chances)[self.rng.choice(len(chances), p=shares)]

    def number(self, low: float, high: float) -> float:
        """Log-uniform, to two digits so that a description gives it exactly."""
        return float(f"{low * (high / low) ** self.rng.random():.2g}")

    def count(self, low: int, high: int) -> int:
        """Log-uniform, from low to high inclusive."""
        return int(low * ((high + 1) / low) ** self.rng.random())


def draw(seed: int) -> Case:
    """The case of this seed. `draw(seed).fit()` fits ours, and `.fit("scikit-learn")` theirs."""
    dice = Dice(seed)
    model = dice.pick(MODELS)
    kernel = dice.pick(KERNELS)
    rows = dice.count(6, MOST_PRECOMPUTED_ROWS if kernel == "precomputed" else MOST_ROWS)
    classes = 2 if dice.chance(0.45) else dice.count(3, min(MOST_CLASSES, rows // 2))
    X, y, tags = _data(dice, rows, classes)
    if model.endswith("SVC"):
        tags.insert(0, f"{len(np.unique(y))} classes")
    else:
        y = _targets(dice, X, y) if model.endswith("SVR") else None
    rows, columns = X.shape
    options = {"kernel": kernel} | _kernel_options(dice, kernel, X) | _model_options(dice, model, y)

    sample_weight = None
    if dice.chance(0.15):
        sample_weight = dice.rng.lognormal(sigma=dice.number(0.1, 1.5), size=rows)
        tags.append("weighted")
    if kernel == "precomputed":
        X, kind = _kernel_matrix(dice, X)
        tags.append(f"{kind} matrix")
    X = _stored(dice, X, tags, may_be_sparse=kernel != "precomputed")
    chosen = dice.rng.integers(rows, size=dice.count(1, MOST_PREDICTED_ROWS))
    X_new = X.iloc[chosen] if isinstance(X, pd.DataFrame) else X[chosen]

    settings = ", ".join(f"{name}={value}" for name, value in options.items())
    description = f"{model}({settings}) {rows}x{columns}, {', '.join(tags)}, predict {len(chosen)}"
    return Case(model, options, X, y, X_new, sample_weight, description)


def _data(dice: Dice, rows: int, classes: int) -> tuple[Any, np.ndarray, list[str]]:
    """Rows, their classes, and words that describe them. A real set keeps its own classes."""
    source = dice.pick(SOURCES)
    tags = [source]
    if source == "real":
        tags = [str(dice.rng.choice(_real_names()))]
        X, y = _sample(dice, tags[0], rows)
    else:
        shares = np.ones(classes)
        if dice.chance(0.25):
            shares = dice.rng.lognormal(sigma=1.5, size=classes)
            tags.append("imbalanced")
        extra = dice.rng.choice(classes, size=rows - 2 * classes, p=shares / shares.sum())
        y = dice.rng.permutation(np.r_[np.arange(classes).repeat(2), extra])
        X = _text(dice, y) if source == "text" else _clouds(dice, source, y)
    if source not in ("text", "binary"):
        scale = dice.pick(SCALES)
        X = _scaled(dice, X, scale, is_real=source == "real")
        tags.append(scale)
    if dice.chance(0.1):  # A copy takes the label of its original, or keeps a label of its own.
        originals = np.arange(len(y))
        half = len(y) // 2
        originals[half:] = dice.rng.integers(half, size=len(y) - half)
        X = X[originals]
        if dice.chance(0.7) and len(np.unique(y[originals])) > 1:
            y = y[originals]
        tags.append("duplicates")
    return X, y, tags


@cache
def _real_names() -> list[str]:
    return sorted({*sets.BUNDLED, *sets.numeric_keel()})


def _sample(dice: Dice, name: str, rows: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = sets.load_real(name)
    while True:
        chosen = dice.rng.permutation(len(y))[:rows]
        if len(np.unique(y[chosen])) > 1:
            return X[chosen], y[chosen]


def _clouds(dice: Dice, source: str, y: np.ndarray) -> np.ndarray:
    columns = dice.count(1, 1000)
    apart = dice.number(3, 30) if source == "far" else dice.number(0.3, 4) / columns**0.5
    centres = apart * dice.rng.normal(size=(y.max() + 1, columns))
    X = centres[y] + dice.rng.normal(size=(len(y), columns))
    if source == "binary":
        threshold = dice.rng.uniform(0, 1.5)
        return np.where(np.greater(X, threshold), 1.0, 0.0)
    return X


def _text(dice: Dice, y: np.ndarray) -> sparse.csr_array:
    """Word counts, with one more word in half of the rows that gives away the class."""
    words = dice.count(2**10, 2**18)
    X, _ = sets.text(len(y), words, length=dice.count(5, 200), seed=int(dice.rng.integers(2**31)))
    telling = np.flatnonzero(dice.rng.random(len(y)) < 0.5)
    places = telling.astype(np.int32), (words - 1 - y[telling]).astype(np.int32)
    return X + sparse.csr_array((np.full(len(telling), 0.3), places), shape=X.shape)


def _scaled(dice: Dice, X: np.ndarray, scale: str, is_real: bool) -> np.ndarray:
    if scale == "raw":
        return X if is_real else X * 10 ** dice.rng.uniform(-2, 2, size=X.shape[1])
    X = sets.standardised(X)
    if scale == "lognormal":
        return np.exp(np.minimum(X, 6))  # A real set's outliers would overflow.
    if scale == "offset":
        return X + dice.number(1, 1000)
    return X


def _targets(dice: Dice, X: Any, labels: np.ndarray) -> np.ndarray:
    """A linear or wavy function of the rows, with a shift for each class and some noise."""
    trend = sets.standardised(X @ dice.rng.normal(size=X.shape[1]))
    if dice.chance(0.5):
        trend = np.sin(2 * trend)
    noise = dice.number(0.01, 1) * dice.rng.normal(size=len(trend))
    unit = dice.number(0.01, 1000) if dice.chance(0.3) else 1
    return unit * (trend + 0.3 * sets.standardised(labels) + noise)


def _kernel_options(dice: Dice, kernel: str, X: Any) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if kernel in ("linear", "precomputed"):
        return options
    if dice.chance(0.4):
        usual = violation.gamma_as_number("scale", X)
        options["gamma"] = dice.number(usual / 100, usual * (30 if kernel == "rbf" else 3))
    elif dice.chance(0.1):
        options["gamma"] = "auto"
    if kernel == "poly":
        options["degree"] = dice.pick({2: 3, 3: 4, 4: 1, 5: 1})
    if kernel != "rbf":
        options["coef0"] = dice.pick({0: 5, 1: 4, -1: 0.5})
    return options


def _model_options(dice: Dice, model: str, y: Any) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if model in ("SVC", "SVR", "NuSVR") and dice.chance(0.7):
        options["C"] = dice.number(0.01, 1000)
    if model == "SVR" and dice.chance(0.6):
        options["epsilon"] = dice.number(0.001 * y.std(), y.std())
    if model in ("NuSVR", "OneClassSVM"):
        options["nu"] = dice.number(0.02, 0.9)
    if model == "NuSVC":  # The pair with the most unequal classes limits nu.
        sizes = np.unique_counts(y).counts
        most = 2 * sizes.min() / (sizes.min() + sizes.max())
        options["nu"] = dice.number(0.05 * most, 0.9 * most)
    if model == "SVC" and dice.chance(0.15):
        options["class_weight"] = "balanced"
    if model.endswith("SVC") and dice.chance(0.15):
        options |= {"probability": True, "random_state": 0}
    return options


def _kernel_matrix(dice: Dice, X: Any) -> tuple[np.ndarray, str]:
    kind = dice.pick({"rbf": 1, "linear": 1})
    rows = np.arange(X.shape[0])
    blocks = violation.KernelMatrix(X, kind, "scale").blocks(rows, rows)
    K = np.vstack([block for _, block in blocks])
    return (K + K.T) / 2, kind


def _stored(dice: Dice, X: Any, tags: list[str], may_be_sparse: bool) -> Any:
    """X as float32 or float64, in an array, a sparse matrix or a data frame. It adds to `tags`."""
    if dice.chance(0.15):
        X = X.astype(np.float32)
        tags.append("float32")
    if sparse.issparse(X) or (may_be_sparse and dice.chance(0.12)):
        tags.append("sparse")
        return sparse.csr_array(X)
    if dice.chance(0.15):
        tags.append("frame")
        return pd.DataFrame(X).add_prefix("x")
    return X
