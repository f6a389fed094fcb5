"""Time one case with our estimator and with scikit-learn's, under a time limit.

The work is done in one long-lived process, so both libraries are warm. A call that passes the limit
is stopped by replacing that process, and its time is then reported as a bound.
"""

import argparse
import multiprocessing
import pickle
import resource
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
import sets
import violation
from sklearn import svm

from svmscratch import estimator

OURS = "svmscratch"
THEIRS = "scikit-learn"
LIBRARIES = {OURS: estimator, THEIRS: svm}
MATCHED_FIT = "fit at an equal violation"  # scikit-learn's, with tol lowered

TOL = 1e-3  # the default of both libraries
WRONG_ABOVE = 1.05 * TOL
SEVERAL = 3  # Violations that differ by more than this factor are not compared as they stand.
MATCHED = 1.25  # Violations within this factor count as equal.
MOST_TOLS = 5  # LIBSVM's float32 kernel values put a floor under its violation, so stop trying.
MOST_TURNS = 50
MOST_BYTES = 4 * 2**30  # A fit that asks for more gets a MemoryError and spares the machine.


@dataclass(frozen=True)
class Case:
    """A fit, and the rows to predict with it."""

    model: str
    options: dict[str, Any]
    X: Any
    y: Any
    X_new: Any = None  # None times no prediction.
    sample_weight: Any = None
    description: str = ""

    def fit(self, library: str = OURS, **changes: Any) -> Any:
        model = getattr(LIBRARIES[library], self.model)(**self.options | changes)
        return model.fit(self.X, self.y, sample_weight=self.sample_weight)

    def violation_of(self, model: Any) -> violation.Violation:
        with np.errstate(all="ignore"):
            return violation.of_model(model, self.X, self.y, self.sample_weight)


@dataclass(frozen=True)
class Plan:
    """How to time a case."""

    limit: float  # seconds for one call
    enough: float  # seconds after which a step is repeated no more
    cpu: bool = False  # whether to count CPU time in place of the time on the clock
    always_match: bool = False  # whether to match the violations even where we are the faster


@dataclass
class Side:
    """What one library did. The keys are the steps: "fit", "predict" and so on."""

    seconds: dict[str, float] = field(default_factory=dict)
    unfinished: set[str] = field(default_factory=set)  # Their seconds are lower bounds.
    kkt: violation.Violation | None = None
    pickle_bytes: int = 0
    warning: str = ""
    refusal: str = ""

    def shown(self, step: str) -> str:
        if step not in self.seconds:
            return "-"
        bound = ">" if step in self.unfinished else ""
        seconds = self.seconds[step]
        return f"{bound}{seconds:.3g} s" if seconds >= 0.9995 else f"{bound}{1000 * seconds:.3g} ms"


@dataclass(frozen=True)
class Ratio:
    """scikit-learn's time over ours. `bound` is ">" or "<" if one of the two did not finish."""

    value: float
    bound: str = ""

    def __str__(self) -> str:
        return f"{self.bound}{self.value:.3g}x"


@dataclass
class Result:
    description: str = ""
    sides: dict[str, Side] = field(default_factory=lambda: {OURS: Side(), THEIRS: Side()})

    @property
    def ours(self) -> Side:
        return self.sides[OURS]

    @property
    def theirs(self) -> Side:
        return self.sides[THEIRS]

    @property
    def wrong(self) -> bool:
        """Whether our answer misses the tolerance without saying so."""
        kkt = self.ours.kkt
        if kkt is None or self.ours.warning:
            return False
        return not kkt.value <= WRONG_ABOVE + kkt.rounding

    def steps(self, step: str) -> tuple[str, str]:
        """Our step and scikit-learn's. A fit that needed no matching stands as it is."""
        if step != MATCHED_FIT:
            return step, step
        return "fit", step if step in self.theirs.seconds else "fit"

    def times(self, step: str) -> tuple[str, str]:
        our_step, their_step = self.steps(step)
        return self.ours.shown(our_step), self.theirs.shown(their_step)

    def ratio(self, step: str) -> Ratio | None:
        """It is None if a library has no time for the step, or if neither finished."""
        our_step, their_step = self.steps(step)
        if our_step not in self.ours.seconds or their_step not in self.theirs.seconds:
            return None
        value = self.theirs.seconds[their_step] / self.ours.seconds[our_step]
        if their_step in self.theirs.unfinished:
            return None if our_step in self.ours.unfinished else Ratio(value, ">")
        return Ratio(value, "<" if our_step in self.ours.unfinished else "")

    def pickle_share(self) -> float | None:
        """Our pickle's size as a share of the target, which is twice scikit-learn's plus 4 kB."""
        if not self.ours.pickle_bytes or not self.theirs.pickle_bytes:
            return None
        return self.ours.pickle_bytes / (2 * self.theirs.pickle_bytes + 4000)

    def violations(self) -> str:
        return " / ".join(f"{s.kkt.value:.1e}" if s.kkt else "-" for s in self.sides.values())

    def notes(self) -> str:
        notes = ["WRONG"] if self.wrong else []
        for library, side in self.sides.items():
            if side.warning:
                notes.append(f"{library} warns: {side.warning}")
            if side.refusal:
                notes.append(f"{library} refuses: {side.refusal}")
            if "pickle" in side.unfinished:
                notes.append(f"{library} did not finish pickling")
        return "; ".join(notes)


def add_arguments(parser: argparse.ArgumentParser, limit: float) -> None:
    parser.add_argument("--limit", type=float, default=limit, help="seconds allowed for one call")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")


class Worker:
    """The process that does the timing. Use it in a `with` statement."""

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def compare(self, make_case: Callable[[], Case], plan: Plan) -> Result:
        """Time a case. After a step has been stopped, start again and leave that step out."""
        result = Result()
        while True:
            self._pipe.send((make_case, plan, result))
            result, stopped = self._wait(plan.limit)
            if stopped is None:
                return result
            self._stop()
            self._start()
            if stopped == MATCHED_FIT:  # That is the last step, so nothing is lost.
                return result

    def _wait(self, limit: float) -> tuple[Result, str | None]:
        """The result so far, and the step that passed the limit or killed the process, if any."""
        result, running = self._pipe.recv()
        while running != "done":
            if running is None:
                result, running = self._pipe.recv()
                continue
            library, step = running
            side = result.sides[library]
            if not self._pipe.poll(limit):
                side.seconds[step] = limit
                side.unfinished.add(step)
                return result, step
            try:
                result, running = self._pipe.recv()
            except EOFError:
                side.refusal = f"the process died in {step}"
                return result, step
        return result, None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(other_end,), daemon=True)
        self._process.start()
        other_end.close()

    def _stop(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(pipe: Any) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    warnings.simplefilter("ignore")
    _warm_up()
    while True:
        make_case, plan, result = pipe.recv()
        _Comparison(make_case(), plan, result, pipe).run()
        pipe.send((result, "done"))


def _warm_up() -> None:
    """Compile the usual paths, so that compiling does not count against a time limit."""
    for rows, classes in ((300, 2), (300, 5), (3000, 2)):
        X, y = sets.clouds(classes, rows // classes, 5, 2, np.random.default_rng(0))
        for kernel in ("rbf", "linear"):
            estimator.SVC(kernel=kernel, probability=classes > 2).fit(X, y).predict(X)
        estimator.SVR().fit(X, y).predict(X)


class _Comparison:
    """The steps of one comparison, in the worker. They fill in `result`."""

    def __init__(self, case: Case, plan: Plan, result: Result, pipe: Any) -> None:
        self.case = case
        self.plan = plan
        self.result = result
        self.pipe = pipe

    def run(self) -> None:
        case = self.case
        self.result.description = case.description
        models = self.in_turns("fit", {name: partial(case.fit, name) for name in LIBRARIES})
        methods = ["predict", "predict_proba"] if case.options.get("probability") else ["predict"]
        for method in methods if case.X_new is not None else []:
            calls = {name: partial(getattr(m, method), case.X_new) for name, m in models.items()}
            self.in_turns(method, calls)
        for library, model in models.items():
            side = self.result.sides[library]
            side.kkt = case.violation_of(model)
            pickled = self.first_call(library, "pickle", partial(pickle.dumps, model))
            side.pickle_bytes = len(pickled or b"")
        self.match_violation()

    def timed(self, call: Callable[[], Any]) -> tuple[float, Any]:
        clock = time.process_time if self.plan.cpu else time.perf_counter
        started = clock()
        value = call()
        return clock() - started, value

    def first_call(self, library: str, step: str, call: Callable[[], Any]) -> Any:
        """Call under the time limit, and note the time and any complaint. None means no value."""
        side = self.result.sides[library]
        if step in side.unfinished or side.refusal:
            return None
        self.pipe.send((self.result, (library, step)))
        value = None
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", FutureWarning)
            try:
                side.seconds[step], value = self.timed(call)
            except Exception as error:
                side.refusal = _summary(error)
        if caught and not side.warning:
            side.warning = _summary(caught[0].message)
        self.pipe.send((self.result, None))
        return value

    def in_turns(self, step: str, calls: dict[str, Callable[[], Any]]) -> dict[str, Any]:
        """Note each library's best time, and return the values of the calls that finished."""
        values = {name: self.first_call(name, step, call) for name, call in calls.items()}
        values = {name: value for name, value in values.items() if value is not None}
        self.repeat(step, {name: calls[name] for name in values})
        return values

    def repeat(self, step: str, calls: dict[str, Callable[[], Any]]) -> None:
        """Repeat in turns. Our call is repeated at least once, as the first may have compiled."""
        spent = 0.0
        for turn in range(MOST_TURNS):
            for library, call in calls.items():
                best = self.result.sides[library].seconds
                may_be_cold = turn == 0 and library == OURS
                if may_be_cold or best[step] < 4 * self.plan.enough:
                    seconds, _ = self.timed(call)
                    best[step] = min(best[step], seconds)
                    spent += seconds
            if spent > self.plan.enough:
                return

    def match_violation(self) -> None:
        """Where scikit-learn is faster only with a far worse answer, lower its tol to match ours.

        An exact answer of ours is not asked of it: TOL is enough, or TOL times the range of f if
        that is less. If it never gets there, its last time stands as a lower bound.
        """
        ours = self.result.ours.kkt
        theirs = self.result.theirs.kkt
        ratio = self.result.ratio("fit")
        if ours is None or theirs is None or ratio is None:
            return
        target = max(ours.value, ours.rounding, TOL * min(1, ours.range_of_f))
        if not 0 < SEVERAL * target < theirs.value:
            return
        if ratio.value >= 1 and not self.plan.always_match:
            return
        tol = TOL
        for _ in range(MOST_TOLS):
            tol *= np.clip(target / theirs.value, 0.01, 0.5)
            fit = partial(self.case.fit, THEIRS, tol=tol)
            model = self.first_call(THEIRS, MATCHED_FIT, fit)
            if model is None:
                return
            theirs = self.case.violation_of(model)
            if theirs.value <= MATCHED * target:
                break
        else:
            self.result.theirs.unfinished.add(MATCHED_FIT)
        self.repeat(MATCHED_FIT, {THEIRS: fit})


def _summary(complaint: Any) -> str:
    return f"{type(complaint).__name__}: {' '.join(str(complaint).split())[:110]}"
