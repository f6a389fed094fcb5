"""The five kinds of SVM: which one a task and its options ask for, and what each one takes."""

from dataclasses import dataclass
from typing import Any

from svmscratch.data.labels import check_task
from svmscratch.errors import InputError

DEFAULT_NU, DEFAULT_EPSILON = 0.5, 0.1  # They are LIBSVM's.
FOR_CLASSES = ("class_weight", "probability", "as_classes")
SWITCHES = {"intercept": True, "probability": False, "as_classes": False}  # with their defaults


@dataclass(frozen=True)
class Kind:
    task: str
    options: tuple[str, ...]
    svm_type: str  # its name in LIBSVM's model files


KINDS = {
    "C-SVC": Kind("classify", ("C", "intercept", *FOR_CLASSES), "c_svc"),
    "nu-SVC": Kind("classify", ("nu", *FOR_CLASSES), "nu_svc"),
    "epsilon-SVR": Kind("regress", ("C", "epsilon", "intercept"), "epsilon_svr"),
    "nu-SVR": Kind("regress", ("C", "nu"), "nu_svr"),
    "one-class": Kind("outliers", ("nu",), "one_class"),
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
