"""Theorem 4.1 and the lemmas of appendix B, as inequalities. docs/theorems.md derives the changes.

w is an iterate's length along the SVM's direction and v is its orthogonal part; dw and dv are
their next steps. A "sharp" form has the current G and H where the paper has G_max and H_max.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy import logaddexp

from svmscratch.implicit_bias.theorems.quantities import Quantities, following, norms
from svmscratch.implicit_bias.theorems.rows import Sides, log, log_minus


@dataclass(frozen=True)
class Statement:
    name: str
    text: str
    sides: Callable[[Quantities], Sides]
    needs_bounds: bool = False  # it rests on b and W_max, and so on Assumption 3
    note: str = ""


def _potentials(q: Quantities, sharp: bool) -> tuple[Any, Any]:
    return (q.log_G, q.log_H) if sharp else (q.constants.log_G_max, q.constants.log_H_max)


def _of_step(q: Quantities, observed: Any, bound: Any, slack: Any) -> Sides:
    return Sides(q.t, observed, bound, slack, q.relative, q.stepped)


def risk(q: Quantities, sharp: bool = False) -> Sides:
    return Sides(q.t, q.log_L, logaddexp(*_potentials(q, sharp)) + q.log_decay, relative=q.relative)


def growth(q: Quantities) -> Sides:
    return Sides(q.t, log(q.w), log(-q.log_decay / q.gamma), log(q.place_error), q.relative)


def bounded(q: Quantities) -> Sides:
    return Sides(q.t, log(q.length), log(q.constants.W_max), log(q.place_error))


def _log_excess(q: Quantities) -> Any:
    """G - G_min."""
    assert q.space.minimiser is not None
    return log_minus(q.log_G, q.space.log_G(q.space.minimiser))


def convergence(q: Quantities) -> Sides:
    bound = q.constants.log_c3 - log(log((q.t + 1) / 3))
    return Sides(q.t, _log_excess(q), bound, q.log_G + q.log_relative, where=q.t >= 3)


def positive(q: Quantities) -> Sides:
    return Sides(q.t, q.near, 0.0, relative=q.relative, where=q.t >= 1)


def recursion(q: Quantities) -> Sides:
    b = max(q.space.offset.lower - q.space.point_error, 0) if q.space.basis.size else 0.0
    inward = q.log_eta + log(b * q.length) + logaddexp(q.near - log(2), q.log_hardest)
    change = (q.dv * (q.v + following(q.v))).sum(axis=1)
    left = _log_sum(change, inward)
    right = q.log_eta + logaddexp(log(2 * q.n) + q.near, log(q.eta * q.n**2) + q.log_hardest)
    return _of_step(q, left, right, logaddexp(_square_error(q), inward + q.log_relative))


def _log_sum(signed: Any, log_positive: Any) -> Any:
    """log(signed + exp(log_positive))."""
    less = log_minus(log_positive, log(np.where(signed < 0, -signed, 1)))
    return np.where(signed < 0, less, logaddexp(log(signed), log_positive))


def _square_error(q: Quantities, further: float = 0.0) -> Any:
    """The error in a step's change to a squared length."""
    reach = q.length + following(q.length) + 2 * further + q.place_error
    return log(2 * reach * q.step_error + 2 * norms(q.dv) * q.place_error)


def least_step(q: Quantities) -> Sides:
    bound = q.log_eta + q.log_gamma - log(2) + np.minimum(0, q.near + q.log_G)
    return _of_step(q, log(q.dw), bound, log(q.step_error))


def greatest_step(q: Quantities) -> Sides:
    slope = logaddexp(q.log_gamma + q.near + q.log_G, q.far + q.log_H)
    return _of_step(q, log(q.dw), q.log_eta + np.minimum(log(q.n), slope), log(q.step_error))


def decay(q: Quantities) -> Sides:
    error = q.relative + q.gamma * q.place_error
    return Sides(q.t, q.near, q.log_decay, relative=error, where=q.t >= 1)


def ceiling(q: Quantities, sharp: bool = False) -> Sides:
    G, H = _potentials(q, sharp)
    total = q.log_total if sharp else logaddexp(q.log_gamma + G, H) + log(q.t)
    bound = logaddexp(0, q.eta * q.gamma * q.n + q.log_eta + q.log_gamma + total) / q.gamma
    return Sides(q.t, log(q.w), log(bound), log(q.place_error), q.total_relative)


def _log_gap(q: Quantities, sharp: bool) -> Any:
    """Lemma B.8's bound."""
    G, H = _potentials(q, sharp)
    return logaddexp(2 * (q.near + G), q.far + H)


def gradients(q: Quantities, sharp: bool = False) -> Sides:
    weight = q.near + q.log_G
    unit = np.maximum(weight, 0)  # dividing by exp(unit) keeps exp(-gamma w) G in range
    gap = q.dv / q.eta * np.exp(-unit)[:, None] + np.exp(weight - unit)[:, None] * q.slope
    slack = logaddexp(log(q.step_error / q.eta), q.log_total_slope + q.log_relative)
    return _of_step(q, log(norms(gap)) + unit, _log_gap(q, sharp), slack)


def gradient_norm(q: Quantities, sharp: bool = False) -> Sides:
    bound = q.near + logaddexp(*_potentials(q, sharp))
    return _of_step(q, log(norms(q.dv) / q.eta), bound, log(q.step_error / q.eta))


def _log_remainder(q: Quantities) -> Any:
    """(G_max^2 + H_max^2) (exp(-2 gamma w) + exp(-theta w))."""
    G, H = _potentials(q, sharp=False)
    return logaddexp(2 * G, 2 * H) + logaddexp(2 * q.near, q.far)


def descent(q: Quantities) -> Sides:
    """As a ceiling on the next G, since G itself seldom rises."""
    rise = log(2 * q.eta * (1 + q.eta)) + q.constants.log_G_max + _log_remainder(q)
    return _of_step(q, following(q.log_G), logaddexp(q.log_G, rise), -np.inf)


def sharp_descent(q: Quantities) -> Sides:
    slope = norms(q.slope)
    fall = q.log_eta + q.near + 2 * (q.log_G + log(slope - q.relative))
    left = log_minus(logaddexp(following(q.log_G), fall), q.log_G)
    reach = q.log_eta + np.minimum(log(q.n), q.log_total_slope + q.relative)
    first = q.log_eta + log(slope + q.relative) + _log_gap(q, sharp=True)
    right = q.log_G + logaddexp(first, np.exp(reach) + 2 * reach - log(2))
    error = log_minus(q.relative + q.step_error, 0)
    return _of_step(q, left, right, logaddexp(q.log_G, following(q.log_G)) + error)


def summed_descent(q: Quantities) -> Sides:
    return Sides(q.t, q.log_G, q.log_ceiling, relative=q.total_relative, where=q.t >= 3)


def approach(q: Quantities) -> Sides:
    best = q.space.minimiser
    assert best is not None
    change = (q.dv * (q.v + following(q.v) - 2 * best)).sum(axis=1)
    weight = log(2 * q.eta) + q.near
    right = log(6 * q.eta) + log(q.constants.W_max) + _log_remainder(q)
    slack = logaddexp(
        _square_error(q, float(np.linalg.norm(best))), weight + q.log_G + q.log_relative
    )
    return _of_step(q, _log_sum(change, weight + _log_excess(q)), right, slack)


CORRECTED = "corrected: the printed form is false"
# fmt: off
STATEMENTS = (
    Statement("4.1A", "L <= 2 (G_max + H_max) / (2 + eta gamma^2 t)", risk, True),
    Statement("4.1A sharp", "L <= 2 (G + H) / (2 + eta gamma^2 t)", partial(risk, sharp=True)),
    Statement("4.1B", "w >= log(1 + eta gamma^2 t / 2) / gamma", growth),
    Statement("4.1C", "|v| <= W_max", bounded, True, "this is also Lemma B.3"),
    Statement("4.1D", "G - G_min <= c3 / log((t + 1) / 3)", convergence, True,
              "the constant is as printed; its proof has slips"),
    Statement("B.1", "e^(-gamma w) <= 1", positive),
    Statement("B.2", "d|v|^2 + eta b |v| (e^(-gamma w) / 2 + p) <= "
              "eta n (2 e^(-gamma w) + eta n p)", recursion, True),
    Statement("B.5 lower", "dw >= eta gamma min(1, e^(-gamma w) G) / 2", least_step),
    Statement("B.5 upper", "dw <= eta min(n, gamma e^(-gamma w) G + e^(-theta w) H)",
              greatest_step, note=CORRECTED),
    Statement("B.6", "e^(-gamma w) <= 2 / (2 + eta gamma^2 t)", decay),
    Statement("B.7", "w <= log(1 + e^(eta gamma n) eta gamma (gamma G_max + H_max) t) / gamma",
              ceiling, True, CORRECTED),
    Statement("B.7 sharp", "w <= log(1 + e^(eta gamma n) eta gamma sum(gamma G + H)) / gamma",
              partial(ceiling, sharp=True), note=CORRECTED),
    Statement("B.8", "|dv / eta + e^(-gamma w) grad G| <= E_max", gradients, True),
    Statement("B.8 sharp", "|dv / eta + e^(-gamma w) grad G| <= E", partial(gradients, sharp=True)),
    Statement("B.9", "|dv| / eta <= e^(-gamma w) (G_max + H_max)", gradient_norm, True),
    Statement("B.9 sharp", "|dv| / eta <= e^(-gamma w) (G + H)",
              partial(gradient_norm, sharp=True)),
    Statement("B.10", "next G <= G + 2 (eta + eta^2) G_max R", descent, True),
    Statement("B.10 sharp", "dG + eta e^(-gamma w) |grad G|^2 <= eta |grad G| E + G e^D D^2 / 2",
              sharp_descent),
    Statement("B.10 sum", "G <= any earlier G + its tail", summed_descent, True),
    Statement("B.11", "d|v - v*|^2 + 2 eta e^(-gamma w) (G - G_min) <= 6 eta W_max R",
              approach, True),
)
# fmt: on
