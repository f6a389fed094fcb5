"""How a long computation reports its progress without printing."""

from collections.abc import Callable

# Called with (what is running, how much is done, how much there is or None if that is unknown).
Progress = Callable[[str, float, float | None], None]


def silent(task: str, done: float, total: float | None) -> None:
    """Ignore the report."""
