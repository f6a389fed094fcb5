"""Data to learn from: bundled sets, seeded generators, and your own files."""

from typing import TYPE_CHECKING, Any

from svmscratch._utils.lazy import imported

if TYPE_CHECKING:
    from svmscratch.data.bundled import load_dataset
    from svmscratch.data.dataset import Dataset
    from svmscratch.data.generators import make_blobs, make_circles, make_moons, make_sinc, make_xor
    from svmscratch.data.reader import read_dataset
    from svmscratch.data.scaling import Scaling

__all__ = [
    "Dataset",
    "Scaling",
    "load_dataset",
    "make_blobs",
    "make_circles",
    "make_moons",
    "make_sinc",
    "make_xor",
    "read_dataset",
]

# Each module, and the public names that it defines.
_MODULES = {
    "bundled": ("load_dataset",),
    "dataset": ("Dataset",),
    "generators": ("make_blobs", "make_circles", "make_moons", "make_sinc", "make_xor"),
    "reader": ("read_dataset",),
    "scaling": ("Scaling",),
}


def __getattr__(name: str) -> Any:
    """Import a name on first use, so that the playground can write a CSV without SciPy."""
    return imported(__name__, _MODULES, name)


def __dir__() -> list[str]:
    return list(__all__)
