"""Time and peak memory of reading a file, beside pandas and scikit-learn.

Each reader runs in a fresh process. Its imports are not timed, but count towards its memory.
Run `python benchmarks/reading.py`, or give the numbers of rows as arguments.
"""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import print_machine, print_table, run_python

FEATURES, BLOCK = 10, 10_000
OURS = "import pandas; from svmscratch import read_dataset as read"
PANDAS = ("pandas.read_csv", "from pandas import read_csv as read")
SKLEARN = ("load_svmlight_file", "from sklearn.datasets import load_svmlight_file as read")
PEERS = {"data.csv": PANDAS, "data.csv.gz": PANDAS, "data.libsvm": SKLEARN}
TIMED = """
import pathlib, sys, time
started = time.perf_counter()
read(sys.argv[1])
pathlib.Path(sys.argv[2]).write_text(str(time.perf_counter() - started))
"""


def write_files(folder: Path, rows: int) -> None:
    """One block of random rows over and over, so that this process stays small."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(BLOCK, FEATURES)).round(6).tolist(), rng.choice([-1, 1], BLOCK)
    header = ",".join([*(f"f{j}" for j in range(FEATURES)), "label\n"]).encode()
    pairs = list(zip(X, y, strict=True))
    table = "".join(",".join(map(str, [*x, label])) + "\n" for x, label in pairs).encode()
    entries = "".join(
        " ".join([str(label), *(f"{100 * j + 1}:{value}" for j, value in enumerate(x))]) + "\n"
        for x, label in pairs
    ).encode()
    parts = {
        "data.csv": (header, table),
        "data.csv.gz": (gzip.compress(header), gzip.compress(table)),
        "data.libsvm": (b"", entries),
    }
    for name, (top, block) in parts.items():
        with (folder / name).open("wb") as file:
            file.writelines([top, *[block] * (rows // BLOCK)])


def measure(imports: str, file: Path, repeats: int = 3) -> tuple[float, float]:
    """The best of a few runs. One that takes over three seconds is not repeated."""
    clock, runs = file.with_name("seconds"), []
    while len(runs) < repeats and not (runs and runs[0][0] > 3):
        _, peak = run_python("-c", imports + TIMED, str(file), str(clock))
        runs.append((float(clock.read_text()), peak))
    return min(runs)


def compare(rows: int, file: Path) -> list[str]:
    peer, imports = PEERS[file.name]
    (ours, our_peak), (theirs, their_peak) = measure(OURS, file), measure(imports, file)
    return [
        *(f"{rows:,}", file.name, f"{file.stat().st_size / 1e6:.0f}"),
        *(f"{ours:.2f}", f"{our_peak:.0f}", peer, f"{theirs:.2f}", f"{their_peak:.0f}"),
        f"{ours / theirs:.2f}",
    ]


def main() -> None:
    print_machine()
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in map(int, sys.argv[1:] or (100_000, 1_000_000)):
            rows = max(1, rows // BLOCK) * BLOCK
            write_files(Path(folder), rows)
            results += [compare(rows, Path(folder, name)) for name in PEERS]
    columns = ["Rows", "File", "MB", "Our s", "Our peak MB", "Peer", "Its s", "Its peak MB"]
    print_table([*columns, "Time ratio"], results)


if __name__ == "__main__":
    main()
