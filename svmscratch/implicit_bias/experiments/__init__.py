"""The experiments behind the three figures of Wu, Braverman and Lee (2023), on bundled MNIST."""

from svmscratch.implicit_bias.experiments.paper import figure_1, figure_2, figure_3
from svmscratch.implicit_bias.experiments.results import Experiment, Run

__all__ = ["Experiment", "Run", "figure_1", "figure_2", "figure_3"]
