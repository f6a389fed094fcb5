"""The flags that choose C, the kernel and the intercept, and the problem that they pose on DATA."""

from __future__ import annotations

import argparse
import math
from typing import TYPE_CHECKING, Any

from svmscratch.cli import data_options, task_options
from svmscratch.errors import InputError

if TYPE_CHECKING:
    from svmscratch._utils.arrays import Matrix
    from svmscratch.base_problem import BaseProblem
    from svmscratch.data import Dataset
    from svmscratch.kernels import Kernel

# The parameters of each kernel. Each has a flag of the same name.
KERNELS = {
    "linear": (),
    "rbf": ("gamma",),
    "poly": ("degree", "gamma", "coef0"),
    "sigmoid": ("gamma", "coef0"),
}
# A tube that must hold every target seldom exists, so a regression's C is finite unless given.
REGRESSION_C = 1.0


class _Given(argparse.Action):
    """Stores -C, and that it was given, which its value cannot show if that is the default."""

    def __call__(self, parser: Any, args: argparse.Namespace, value: Any, flag: Any = None) -> None:
        args.C = value
        args.C_given = True


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Every flag that `load_problem` reads, other than those about DATA."""
    task_options.add_task(parser)
    C_default = f"inf to classify, and {REGRESSION_C:g} to regress"
    add_arguments(parser, C=math.inf, kernel="linear", C_default=C_default)


def load_problem(args: argparse.Namespace) -> tuple[Dataset, BaseProblem]:
    """DATA as the task reads it, and the problem that the flags pose on it."""
    from svmscratch.data.labels import check_labels
    from svmscratch.fitting.spec import Spec

    kind = task_options.kind(args)
    data = data_options.load(args)
    C = args.C
    if args.task == "regress":
        check_labels(data, args.task)
        if not args.C_given:
            C = REGRESSION_C
    settings = {"C": C, "nu": args.nu, "epsilon": args.epsilon, "intercept": args.intercept}
    spec = Spec.given(kind, kernel(args, data.X), **settings)
    return data, spec.problem(data.X, data.y)


def add_arguments(
    parser: argparse.ArgumentParser, *, C: float, kernel: str, C_default: str = "%(default)g"
) -> None:
    """-C, the kernel's flags and --intercept. `C_default` is how the help states C's default."""
    group = parser.add_argument_group("the kind of SVM")
    group.add_argument(
        "-C",
        "--C",
        type=float,
        default=C,
        action=_Given,
        help=f"the price of a point inside the margin; inf is a hard margin (default: {C_default})",
    )
    parser.set_defaults(C_given=False)
    add_kernel(group, kernel)
    group.add_argument(
        "--intercept",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="whether f(x) has a constant term b (default: it has)",
    )


def add_kernel(group: argparse._ArgumentGroup, default: str) -> None:
    group.add_argument("--kernel", choices=KERNELS, default=default, help=f"default: {default}")
    group.add_argument(
        "--gamma", type=float, help="the kernel's scale (default: 1 / (features * variance))"
    )
    group.add_argument("--degree", type=int, help="the polynomial's degree (default: 3)")
    group.add_argument("--coef0", type=float, help="the constant in poly and sigmoid (default: 0)")


def kernel(args: argparse.Namespace, X: Matrix) -> Kernel:
    """The kernel that the flags ask for. If no gamma is given, it is scaled to suit X."""
    from svmscratch import kernels

    parameters = {name: getattr(args, name) for name in ("degree", "gamma", "coef0")}
    given = {name: value for name, value in parameters.items() if value is not None}
    unused = [name for name in given if name not in KERNELS[args.kernel]]
    if unused:
        raise InputError(
            f"The {args.kernel} kernel has no --{unused[0]}. Leave it out, or change --kernel."
        )
    if args.kernel != "linear" and "gamma" not in given:
        given["gamma"] = kernels.scaled_gamma(X)
    return kernels.BY_NAME[args.kernel](**given)
