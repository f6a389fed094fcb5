"""What the benchmarks share: timing, peak memory, and a Markdown table."""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any


def best_time(work: Callable[[], Any], repeats: int = 3, enough: float = 10.0) -> tuple[float, Any]:
    """The fastest of a few runs in seconds, and a result. It stops repeating after `enough`."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < enough:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def in_turns(works: Sequence[Callable[[], Any]], enough: float = 1.0) -> list[float]:
    """The median seconds of each, over up to 25 turns after one to warm up, or until `enough`."""
    turns: list[list[float]] = []
    while len(turns) < 2 or (len(turns) <= 25 and sum(map(sum, turns[1:])) < enough):
        turns.append([best_time(work, repeats=1)[0] for work in works])
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


def run_python(*arguments: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a fresh Python process."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"python {' '.join(arguments)} failed")
    return time.perf_counter() - started, megabytes(usage.ru_maxrss)


def megabytes(maxrss: int) -> float:
    return maxrss / 1e6 * (1 if sys.platform == "darwin" else 1024)


def print_machine() -> None:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    print(f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def print_ratios(title: str, ratios: dict[str, list[float]]) -> None:
    """The geometric mean of each list of speed ratios, with its range."""
    rows = [
        (name, len(v), f"{statistics.geometric_mean(v):.1f}", f"{min(v):.2f}", f"{max(v):.1f}")
        for name, v in ratios.items()
    ]
    print_table([title, "runs", "geometric mean", "least", "greatest"], rows)
