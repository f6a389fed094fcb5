"""Data to learn from: bundled sets, seeded generators, and your own files."""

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
