"""The five kinds of SVM: which one a task and its options ask for, and what each one takes."""

from dataclasses import dataclass
from typing import Any

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.base_problem import BaseProblem
from svmscratch.data.labels import check_task
from svmscratch.errors import InputError
from svmscratch.formulations import (
    NuProblem,
    NuRegressionProblem,
    OneClassProblem,
    RegressionProblem,
)
from svmscratch.kernels import Kernel
from svmscratch.problem import Problem

DEFAULT_NU, DEFAULT_EPSILON = 0.5, 0.1  # They are LIBSVM's.
FOR_CLASSES = ("class_weight", "probability", "as_classes")
SWITCHES = {"intercept": True, "probability": False, "as_classes": False}  # with their defaults


@dataclass(frozen=True)
class Kind:
    task: str
    options: tuple[str, ...]
    svm_type: str  # its name in LIBSVM's model files
    problem: type[BaseProblem]


KINDS = {
    "C-SVC": Kind("classify", ("C", "intercept", *FOR_CLASSES), "c_svc", Problem),
    "nu-SVC": Kind("classify", ("nu", *FOR_CLASSES), "nu_svc", NuProblem),
    "epsilon-SVR": Kind("regress", ("C", "epsilon", "intercept"), "epsilon_svr", RegressionProblem),
    "nu-SVR": Kind("regress", ("C", "nu"), "nu_svr", NuRegressionProblem),
    "one-class": Kind("outliers", ("nu",), "one_class", OneClassProblem),
}


def choose_kind(task: str, **options: Any) -> str:
    """The name of the kind. An option is refused if it is set and would have no effect."""
    check_task(task)
    given = [option for option, value in options.items() if value is not SWITCHES.get(option)]
    of_task = [name for name, kind in KINDS.items() if kind.task == task]
    name = of_task[-1 if "nu" in given else 0]
    for option in given:
        if option in KINDS[name].options:
            continue
        flag = {"C": "-C", "intercept": "--no-intercept"}.get(option, f"--{option}")
        flag = flag.replace("_", "-")
        tasks = dict.fromkeys(kind.task for kind in KINDS.values() if option in kind.options)
        if task not in tasks:
            raise InputError(
                f"{flag} is for --task {' or '.join(tasks)}, and the task is {task}. Leave it out, "
                "or change --task."
            )
        cause = "needs an intercept" if option == "intercept" else f"finds its own {option}"
        raise InputError(f"--nu asks for {name}, which {cause}. Leave out {flag}, or --nu.")
    return name


def kind_of(problem: BaseProblem) -> str:
    """The name of that problem's kind."""
    return next(name for name, kind in KINDS.items() if isinstance(problem, kind.problem))


def make_problem(
    kind: str,
    X: Matrix,
    y: Array | None,
    kernel: Kernel,
    *,
    C: float,
    nu: float | None,
    epsilon: float | None,
    intercept: bool,
) -> BaseProblem:
    """The problem of that kind, from those of the settings that it takes."""
    settings = {
        "C": C,
        "nu": DEFAULT_NU if nu is None else nu,
        "epsilon": DEFAULT_EPSILON if epsilon is None else epsilon,
        "intercept": intercept,
    }
    taken = {name: value for name, value in settings.items() if name in KINDS[kind].options}
    labels = {} if KINDS[kind].task == "outliers" else {"y": y}
    make: Any = KINDS[kind].problem
    problem: BaseProblem = make(X, kernel=kernel, **labels, **taken)
    return problem


def parameters_of(problem: BaseProblem) -> dict[str, float]:
    """Those of C, nu and epsilon that the problem has, by name."""
    options = KINDS[kind_of(problem)].options
    return {name: getattr(problem, name) for name in ("C", "nu", "epsilon") if name in options}
