"""The public figures. Each plot takes optional Axes, draws on them, and returns them.

A plot fits its text to the room that its Axes has, and follows the style's foreground colour.

BLUE, GREEN, ORANGE, PURPLE, SKY and VERMILION are colour-blind-safe colours, for figures of your
own. INK and GREY are those of lines on a light background.
"""

from svmscratch.views.animations.descent import animate_descent
from svmscratch.views.animations.smo import animate_smo
from svmscratch.views.figures.bias import plot_alpha_error, plot_alpha_history, plot_descent
from svmscratch.views.figures.classes import plot_alphas_settling, plot_class_support
from svmscratch.views.figures.edge import plot_loss, plot_sharpness, plot_sweep
from svmscratch.views.figures.family import plot_contour, plot_tube
from svmscratch.views.figures.iterate import plot_bracket
from svmscratch.views.figures.limit import plot_limit
from svmscratch.views.figures.optimiser import plot_optimisers
from svmscratch.views.figures.smo import plot_objectives, plot_smo_step
from svmscratch.views.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION
from svmscratch.views.figures.svm import plot_alphas, plot_boundary, plot_kkt, plot_support_images
from svmscratch.views.figures.theorem import plot_bound, plot_looseness, plot_two_losses
from svmscratch.views.figures.tuning import plot_tuning

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PURPLE",
    "SKY",
    "VERMILION",
    "animate_descent",
    "animate_smo",
    "plot_alpha_error",
    "plot_alpha_history",
    "plot_alphas",
    "plot_alphas_settling",
    "plot_bound",
    "plot_boundary",
    "plot_bracket",
    "plot_class_support",
    "plot_contour",
    "plot_descent",
    "plot_kkt",
    "plot_limit",
    "plot_looseness",
    "plot_loss",
    "plot_objectives",
    "plot_optimisers",
    "plot_sharpness",
    "plot_smo_step",
    "plot_support_images",
    "plot_sweep",
    "plot_tube",
    "plot_tuning",
    "plot_two_losses",
]
