"""`check_limit` on many classes: a network's last layer, and the slowest real sets.

    python benchmarks/last_layer.py [NAME ...]

The last layers are 512 random ReLU features of 1,000 MNIST images, from three seeds. Each case runs
in a fresh process, whose time and peak memory are measured. Beside them is the size that the matrix
of pairs would have. The peer is LIBLINEAR, which finds only the SVM, to its default tolerance.
"""

import argparse
import json
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from limits import load
from measure import print_machine, print_table, run_python

ROWS = {"mnist": 1000, "letter": 2000}
CASES = (
    "layer-0",
    "layer-1",
    "layer-2",
    "mnist",
    "optdigits",
    "letter",
    "texture",
    "texture-standardised",
    "movement_libras",
    "segment",
)
# LIBLINEAR has no hard margin, so it gets a C that no alpha of the last layers reaches.
LARGE_C = 1e6


def data_of(case: str) -> tuple[np.ndarray, np.ndarray]:
    name, _, variant = case.partition("-")
    random = np.random.default_rng(int(variant) if name == "layer" else 0)
    source = "mnist" if name == "layer" else name
    data = load(source)
    if variant == "standardised":
        data = data.standardised()
    rows = np.sort(random.permutation(len(data.y))[: ROWS.get(source)])
    X = data.X[rows]
    if name == "layer":
        X = np.maximum(X @ random.normal(size=(784, 512)) / 28, 0)
    return X, data.y[rows]


def check(case: str, result: Path) -> None:
    from svmscratch.implicit_bias import check_limit

    limit = check_limit(*data_of(case))
    result.write_text(json.dumps([limit.outcome, f"{limit.steps:,}", f"{limit.error:.0e}"]))


def peer_seconds(X: np.ndarray, y: np.ndarray) -> str:
    from sklearn.svm import LinearSVC

    started = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        LinearSVC(C=LARGE_C, multi_class="crammer_singer", fit_intercept=False).fit(X, y)
    return f"{time.perf_counter() - started:.1f}"


def row_of(case: str, result: Path) -> list[str]:
    seconds, peak = run_python(__file__, "--result", str(result), case)
    X, y = data_of(case)
    n, d = X.shape
    classes = len(np.unique(y))
    pairs = 8e-6 * n * (classes - 1) * classes * d
    peer = peer_seconds(X, y) if case.startswith("layer") else "-"
    sizes = [f"{seconds:.0f}", f"{peak:.0f}", f"{pairs:.0f}", peer]
    return [case, f"{n:,} x {d} x {classes}", *json.loads(result.read_text()), *sizes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(CASES)}")
    parser.add_argument("--result", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.result:
        check(args.names[0], args.result)
        return
    print_machine()
    columns = ["case", "rows x features x classes", "verdict", "real steps", "error", "s"]
    columns += ["peak MB", "pairs' MB", "LIBLINEAR's SVM, s"]
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.json"
        print_table(columns, (row_of(case, result) for case in args.names or CASES))


if __name__ == "__main__":
    main()
