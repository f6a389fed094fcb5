"""Choosing the kind of SVM from a task and its options, and refusing options that do not apply."""

from typing import Any

from svmscratch.data.labels import check_task
from svmscratch.errors import InputError, Message, Option
from svmscratch.fitting.spec import KINDS, Kind

FOR_CLASSES = ("class_weight", "probability", "as_classes")  # Only a classifier takes these.
# The options that are True or False, with their defaults. Any other option is None unless given.
SWITCHES = {"intercept": True, "probability": False, "as_classes": False}


def _options_of(kind: Kind) -> tuple[str, ...]:
    """The keywords that have an effect on that kind."""
    return (*kind.settings, *FOR_CLASSES) if kind.task == "classify" else kind.settings


def choose_kind(task: str, **options: Any) -> str:
    """The name of the kind. An option is refused if it is set and would have no effect."""
    check_task(task)
    given = [keyword for keyword, value in options.items() if _is_set(keyword, value)]
    if task == "classify":
        name = "nu-SVC" if "nu" in given else "C-SVC"
    elif task == "regress":
        name = "nu-SVR" if "nu" in given else "epsilon-SVR"
    else:
        name = "one-class"
    for keyword in given:
        if keyword not in _options_of(KINDS[name]):
            raise _unused_option(keyword, name)
    return name


def _is_set(keyword: str, value: Any) -> bool:
    """Whether the option has been changed from its default."""
    if keyword in SWITCHES:
        return bool(value) != SWITCHES[keyword]
    return value is not None


def _unused_option(keyword: str, name: str) -> InputError:
    """The error for an option that belongs to another task, or that nu takes the place of."""
    option = Option(keyword, not SWITCHES[keyword]) if keyword in SWITCHES else Option(keyword)
    task = KINDS[name].task
    its_kinds = [kind for kind in KINDS.values() if keyword in _options_of(kind)]
    its_tasks = list(dict.fromkeys(kind.task for kind in its_kinds))
    if task not in its_tasks:
        first, *others = its_tasks
        return InputError(
            option,
            " is for ",
            Message(" or ").join([Option("task", first), *others]),
            f", and the task is {task}. Leave it out, or change ",
            Option("task"),
            ".",
        )
    cause = "needs an intercept" if keyword == "intercept" else f"finds its own {keyword}"
    nu = Option("nu")
    return InputError(nu, f" asks for {name}, which {cause}. Leave out ", option, ", or ", nu, ".")
