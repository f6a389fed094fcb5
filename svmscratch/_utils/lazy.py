"""Importing a package's public names only when they are first used."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any


def imported(package: str, homes: Mapping[str, Sequence[str]], name: str) -> Any:
    """What a package's `__getattr__` returns. `homes` has the names that each module defines."""
    for home, names in homes.items():
        if name in names:
            return getattr(import_module(f"{package}.{home}"), name)
    raise AttributeError(f"module {package!r} has no attribute {name!r}")
