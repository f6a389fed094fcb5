"""A support vector machine in one file, from the margin to gradient descent's alphas.

Copy it anywhere and run it: `python textbook.py`. It needs only NumPy and cvxopt.

    X      the points, as rows of floats       y   their labels, each -1 or +1
    w, b   the classifier, f(x) = w.x + b      K   the dot products, X @ X.T, or any kernel's
    alpha  one multiplier for each point       C   the price of slack; np.inf for a hard margin

A point's margin is y f(x). The SVM asks for at least 1, and any shortfall is the point's slack, xi.
A quadratic program (QP) has a quadratic objective and linear constraints, as the SVM does.
"""

import numpy as np

Array = np.ndarray
ADVICE = "A hard margin needs separable data. Try a smaller, finite C, or features of size near 1."


# 1. The primal: find the widest street between the classes.


def margin(X: Array, y: Array, w: Array, b: float) -> float:
    """The geometric margin: the least of the points' margins, made a distance. Tutorial 1."""
    return float(np.min(y * (X @ w + b)) / np.linalg.norm(w))


def primal_qp(X: Array, y: Array, C: float) -> tuple[Array, ...]:
    """The primal as matrices for `solve_qp`. Tutorials 1 and 3b.

    Minimise |w|^2 / 2 + C sum(xi), subject to y_i f(x_i) >= 1 - xi_i and xi_i >= 0.
    The unknowns are (w, b, xi), in that order. A hard margin has no slacks xi.
    """
    check_labels(y)
    n, d = X.shape
    slacks = n if np.isfinite(C) else 0
    P = np.diag(np.concatenate([np.ones(d), np.zeros(1 + slacks)]))
    q = np.concatenate([np.zeros(d + 1), np.full(slacks, C)])
    margin_rows = np.column_stack([y[:, None] * X, y, np.eye(n, slacks)])
    slack_rows = np.column_stack([np.zeros((slacks, d + 1)), np.eye(slacks)])
    G = -np.vstack([margin_rows, slack_rows])  # The minus turns each >= into a <=.
    h = -np.concatenate([np.ones(n), np.zeros(slacks)])
    return P, q, G, h


def solve_primal(X: Array, y: Array, C: float) -> tuple[Array, float]:
    """The best w and b, from a general QP solver. Tutorial 1."""
    unknowns, _ = solve_qp(*primal_qp(X, y, C))
    d = X.shape[1]
    return unknowns[:d], float(unknowns[d])


# 2. The dual: the same problem, with one unknown alpha for each point.


def dual_objective(K: Array, y: Array, alpha: Array) -> float:
    """sum(alpha) - |w|^2 / 2. At its maximum it equals the primal's minimum. Tutorial 3."""
    return float(alpha.sum() - (alpha * y) @ K @ (alpha * y) / 2)


def qp_matrices(K: Array, y: Array, C: float) -> tuple[Array, ...]:
    """The dual as matrices for `solve_qp`. Tutorials 3 and 3b.

    Minimise minus the dual objective, subject to 0 <= alpha <= C and sum(alpha y) = 0.
    """
    check_labels(y)
    n = len(y)
    P = np.outer(y, y) * K
    q = -np.ones(n)
    G = -np.eye(n)
    h = np.zeros(n)
    if np.isfinite(C):
        G = np.vstack([G, np.eye(n)])
        h = np.concatenate([h, np.full(n, C)])
    return P, q, G, h, y.reshape(1, n), np.zeros(1)


def solve_dual(K: Array, y: Array, C: float) -> tuple[Array, float]:
    """The best alpha and b, from a general QP solver. Tutorials 3 and 4."""
    alpha, multipliers = solve_qp(*qp_matrices(K, y, C))
    b = multipliers[0]  # In the dual, b plays the part of the multiplier of sum(alpha y) = 0.
    alpha = polish(K, y, alpha, b, C)
    b = intercept(K, y, alpha, C)
    # If there is no hard margin the dual has no maximum, but rounding can make cvxopt report one.
    if np.isinf(C) and not np.all(y * (K @ (alpha * y) + b) > 0):
        raise ValueError(f"cvxopt's answer does not separate the classes. {ADVICE}")
    return alpha, b


def polish(K: Array, y: Array, alpha: Array, b: float, C: float) -> Array:
    """Mend the last digits of a QP solver's alpha, which is never exactly 0 or C. Tutorial 4."""
    # At the optimum, each point has alpha = 0, or alpha = C, or a margin of exactly 1.
    # We guess which by asking which is nearest to being true.
    margins = y * (K @ (alpha * y) + b)
    alpha = np.where(alpha / alpha.max() < margins - 1, 0, alpha)
    alpha = np.where(1 - alpha / C < 1 - margins, C, alpha)
    # The other points are free. "Their margins are 1, and sum(alpha y) = 0" is a linear system,
    # whose unknowns are the corrections to their y_i alpha_i, and b.
    free = (alpha > 0) & (alpha < C)
    ones = np.ones((free.sum(), 1))
    equations = np.block([[K[free][:, free], ones], [ones.T, 0]])
    errors = np.append(residuals(K, y, alpha)[free], -alpha @ y)
    alpha[free] += y[free] * np.linalg.lstsq(equations, errors)[0][:-1]
    return snap_to_bounds(alpha, C)


# 3. Reading the answer from alpha.


def support_set(alpha: Array) -> Array:
    """The rows of the support vectors, which are the only points that shape w. Tutorial 4."""
    return np.flatnonzero(alpha > 0)


def weights(X: Array, y: Array, alpha: Array) -> Array:
    """w = sum(alpha_i y_i x_i), where the Lagrangian's gradient in w is zero. Tutorials 3 and 4."""
    return (alpha * y) @ X


def residuals(K: Array, y: Array, alpha: Array) -> Array:
    """r_i = y_i - w.x_i: the b that would give point i a margin of exactly 1. Tutorial 4."""
    return y - K @ (alpha * y)


def room(y: Array, alpha: Array, C: float) -> tuple[Array, Array]:
    """How far each y_i alpha_i can rise, and how far fall, with 0 <= alpha_i <= C. Tutorial 5."""
    return np.where(y > 0, C - alpha, alpha), np.where(y > 0, alpha, C - alpha)


def intercept(K: Array, y: Array, alpha: Array, C: float) -> float:
    """The b that goes with an optimal alpha. Tutorial 4.

    The KKT conditions ask for b >= r_i at each point that can rise, and b <= r_i at each that can
    fall. A point with 0 < alpha_i < C can do both, and so fixes b. Otherwise we take the middle.
    """
    r = residuals(K, y, alpha)
    rise, fall = room(y, alpha, C)
    return float(r[rise > 0].max() + r[fall > 0].min()) / 2


def kkt_holds(
    X: Array, y: Array, alpha: Array, w: Array, b: float, C: float = np.inf, tol: float = 1e-6
) -> tuple[bool, ...]:
    """The four Karush-Kuhn-Tucker conditions, which only an optimum meets. Tutorials 2 and 3b.

    Floats are rounded, so we forgive any error that is too small to change a margin by `tol`.
    """
    longest = np.linalg.norm(X, axis=1).max()
    w_tol = tol / longest
    alpha_tol = tol / longest**2
    margins = y * (X @ w + b)

    w_is_the_sum = np.linalg.norm(w - weights(X, y, alpha)) <= w_tol
    stationarity = w_is_the_sum and abs(alpha @ y) <= alpha_tol
    # With a finite C, slack makes up any shortfall, so every w and b is allowed.
    primal_feasibility = np.isfinite(C) or margins.min() >= 1 - tol
    dual_feasibility = alpha.min() >= -alpha_tol and alpha.max() <= C + alpha_tol
    # Complementary slackness: off the margin, alpha is 0, or else C if the point has slack.
    wanted = np.where((margins < 1) & np.isfinite(C), C, 0)
    off_margin = np.abs(margins - 1) > tol
    slackness = np.all(np.abs(alpha - wanted)[off_margin] <= alpha_tol)
    return bool(stationarity), bool(primal_feasibility), bool(dual_feasibility), bool(slackness)


# 4. SMO: solve the dual with no QP solver, by moving two alphas at a time.


def pair_step(K: Array, y: Array, alpha: Array, i: int, j: int, C: float) -> tuple[float, float]:
    """The best alpha_i and alpha_j, with the other alphas held still. Tutorial 5.

    Raising y_i alpha_i by t and lowering y_j alpha_j by t keeps sum(alpha y) = 0. Along that line
    the dual objective is a parabola. We go to its top, or as near as 0 <= alpha <= C allows.
    """
    r = residuals(K, y, alpha)
    rise, fall = room(y, alpha, C)
    curvature = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)  # Two copies of a point would give 0.
    top = (r[i] - r[j]) / curvature
    t = np.clip(top, -min(fall[i], rise[j]), min(rise[i], fall[j]))
    return alpha[i] + y[i] * t, alpha[j] - y[j] * t


def smo(
    K: Array, y: Array, C: float, tol: float = 1e-6, max_steps: int = 200_000
) -> tuple[Array, float]:
    """The best alpha and b, by sequential minimal optimisation. Tutorial 5."""
    check_labels(y)
    alpha = np.zeros(len(y))
    for _ in range(max_steps):
        # A pair gains if i can rise, j can fall and r_i > r_j. When none can, KKT holds.
        r = residuals(K, y, alpha)
        rise, fall = room(y, alpha, C)
        i = int(np.argmax(np.where(rise > 0, r, -np.inf)))
        slopes = np.where(fall > 0, np.maximum(r[i] - r, 0), 0)
        if slopes.max() <= tol:
            return alpha, intercept(K, y, alpha, C)
        # The top of a parabola is slope^2 / (2 curvature) higher. Take the j that gains the most.
        curvatures = np.maximum(K[i, i] + K.diagonal() - 2 * K[i], 1e-12)
        j = int(np.argmax(slopes**2 / curvatures))
        alpha[i], alpha[j] = pair_step(K, y, alpha, i, j, C)
        alpha = snap_to_bounds(alpha, C)
    raise ValueError(f"SMO needs more than max_steps={max_steps}. {ADVICE}")


# 5. Gradient descent: it never hears of margins, and finds the SVM that has no intercept.


def descent_step(X: Array, y: Array, w: Array, eta: float) -> Array:
    """One step of size eta down the logistic loss, sum(log(1 + exp(-y_i w.x_i))). Tutorial 8."""
    margins = y * (X @ w)
    q = np.exp(-np.logaddexp(0, margins))  # This is 1 / (1 + exp(margins)), with no overflow.
    return w + eta * (q * y) @ X


def measured_alpha(X: Array, y: Array, w: Array, eta: float, t: int) -> Array:
    """Alpha as descent shows it after t steps. It tends to the SVM's, often slowly. Tutorial 8.

    Late in the run, a step adds about eta exp(-margin_i) y_i x_i to w for each point. Those terms
    shrink as 1 / t, and times t they become the terms alpha_i y_i x_i of the SVM's w.
    """
    return eta * t * np.exp(-y * (X @ w))


def alpha_without_intercept(K: Array, y: Array) -> Array:
    """The hard margin's alpha when b = 0, so that the dual loses sum(alpha y) = 0. Tutorial 8."""
    P, q, G, h, _, _ = qp_matrices(K, y, np.inf)
    alpha, _ = solve_qp(P, q, G, h)
    return alpha


# 6. Three helpers, and the whole path on eight points.


def solve_qp(*matrices: Array) -> tuple[Array, Array]:
    """Minimise u.P.u / 2 + q.u, subject to G u <= h and perhaps A u = c. Tutorial 3.

    The matrices come in the order P, q, G, h, A, c. It returns u, and the multipliers of A u = c.
    """
    import cvxopt

    converted = [cvxopt.matrix(matrix.astype(float)) for matrix in matrices]
    # cvxopt's defaults give only a few digits of alpha. We ask for nearly all that float64 has,
    # which needs its more careful "ldl" factorisation, and settle for fewer if it falls short.
    for reltol in (1e-14, 1e-12):
        options = {"show_progress": False, "abstol": 0, "reltol": reltol}
        try:
            answer = cvxopt.solvers.qp(*converted, kktsolver="ldl", options=options)
        except ValueError:  # Constraints that cannot all be met may end in a "domain error".
            break
        if answer["status"] == "optimal":
            return np.ravel(answer["x"]), np.ravel(answer["y"])
    raise ValueError(f"cvxopt found no optimum. {ADVICE}")


def snap_to_bounds(alpha: Array, C: float) -> Array:
    """Move to 0 or C any alpha that misses it only by rounding. Tutorial 4."""
    alpha = np.where(alpha < 1e-13 * alpha.max(), 0, alpha)
    return np.where(alpha > (1 - 1e-13) * C, C, alpha)


def check_labels(y: Array) -> None:
    """Every formula here needs the labels of tutorial 1. With 0 and 1 they would be wrong."""
    if set(y) != {-1, 1}:
        raise ValueError("y must hold both -1 and +1, and nothing else. For 0 and 1, use 2 y - 1.")


def main() -> None:
    """Solve tutorial 8's example in three ways, and then let gradient descent find its alphas."""
    X = np.array([[2, 1], [3, 2], [1, 2.5], [2.5, 3], [0.3, -1], [-1, -2], [1, -2.5], [-0.5, -3]])
    y = np.array([1, 1, 1, 1, -1, -1, -1, -1])
    K = X @ X.T
    C = np.inf
    np.set_printoptions(formatter={"float": "{:.4f}".format})
    w, b = solve_primal(X, y, C)
    print(f"Primal QP: w = {w}, b = {b:.4f}, margin = {margin(X, y, w, b):.4f}")
    for name, solver in [("Dual QP", solve_dual), ("SMO", smo)]:
        alpha, b = solver(K, y, C)
        w = weights(X, y, alpha)
        print(f"\n{name}: w = {w}, b = {b:.4f}, margin = {margin(X, y, w, b):.4f}")
        print(f"  alpha = {alpha}")
        print(f"  support set = {support_set(alpha)}")
        print(f"  dual objective = {dual_objective(K, y, alpha):.4f}, |w|^2 / 2 = {w @ w / 2:.4f}")
        print(f"  the four KKT conditions hold: {kkt_holds(X, y, alpha, w, b, C)}")

    print("\nThe alpha condition: descent's alphas approach those of the SVM with no intercept.")
    w = np.zeros(X.shape[1])
    eta = 0.1
    for t in range(1, 100_001):
        w = descent_step(X, y, w, eta)
        if t in (10, 1000, 100_000):
            print(f"  after {t:7,} steps: {measured_alpha(X, y, w, eta, t)}")
    print(f"  the SVM's alpha:     {alpha_without_intercept(K, y)}")


if __name__ == "__main__":
    main()
