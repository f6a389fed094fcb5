# %% [markdown]
# # 7. Soft margins and kernels
#
# **What if no line separates the classes?**
#
# ## Let points into the street, at a price
#
# Give each point a *slack* $\xi_i \ge 0$, and charge $C$ for each unit of it:
#
# $$\min_{w, b, \xi} \; \tfrac12 \|w\|^2 + C \sum_i \xi_i \quad \text{subject to} \quad
# y_i f(x_i) \ge 1 - \xi_i, \quad \xi_i \ge 0.$$
#
# The cheapest slack is the *hinge loss*, $\max(0, 1 - y_i f(x_i))$. With multipliers $\mu_i \ge 0$
# for the new constraints, the Lagrangian gains only $\sum_i (C - \alpha_i - \mu_i)\, \xi_i$.
# Stationarity in $\xi_i$ makes that bracket zero, so the term drops out. The dual is the one we
# had, with one addition: $\mu_i = C - \alpha_i \ge 0$, or
#
# $$0 \le \alpha_i \le C.$$
#
# So $C$ limits how hard any one point can push. And by slackness, $\mu_i \xi_i = 0$, each point
# inside the street pushes with all of it.

# %%
import matplotlib.pyplot as plt
import numpy as np

from svmscratch import RBF, Polynomial, Problem, load_dataset, solve
from svmscratch.data import make_circles, make_moons
from svmscratch.figures import BLUE, GREEN, VERMILION, plot_boundary

train, test = make_moons(100, noise=0.25, seed=0), make_moons(2000, noise=0.25, seed=1)
fig, axs = plt.subplots(1, 3, figsize=(13, 3.9), layout="constrained")
widths = []
for ax, C in zip(axs, (0.03, 0.3, 30), strict=True):
    solution = solve(Problem(train.X, train.y, C=C))
    slack = np.maximum(0, 1 - train.y * (train.X @ solution.w + solution.b))
    widths.append(2 * solution.gamma)
    print(f"C = {C:4}: width {widths[-1]:.2f}, total slack {slack.sum():.1f}")
    assert np.isclose(solution.w @ solution.w / 2 + C * slack.sum(), solution.dual_objective)
    assert np.all(solution.alpha[slack > 1e-9] == C)
    plot_boundary(solution, ax).set_title(f"C = {C}: {len(solution.support)} support vectors")
assert widths == sorted(widths, reverse=True)  # dearer slack, narrower street
plt.show()

# %% [markdown]
# ## Bend the boundary
#
# No $C$ helps with a ring inside a ring. New features do. Map each point to
# $\varphi(x) = (x_1^2,\; \sqrt2\, x_1 x_2,\; x_2^2)$, and a circle becomes a plane. Now notice that
#
# $$\varphi(a) \cdot \varphi(c) = a_1^2 c_1^2 + 2 a_1 a_2 c_1 c_2 + a_2^2 c_2^2 = (a \cdot c)^2.$$
#
# The dual uses the points only through dot products, and so does the classifier,
#
# $$f(x) = \sum_i \alpha_i y_i\, k(x_i, x) + b, \qquad k(a, c) = \varphi(a) \cdot \varphi(c).$$
#
# So we need the *kernel* $k$, and never $\varphi$ itself. Both routes give the same SVM.

# %%
rings = make_circles(80, seed=0)
x1, x2 = rings.X.T
features = np.column_stack([x1**2, np.sqrt(2) * x1 * x2, x2**2])
by_features = solve(Problem(features, rings.y))
by_kernel = solve(Problem(rings.X, rings.y, kernel=Polynomial(degree=2)))
print(f"The alphas differ by at most {np.abs(by_features.alpha - by_kernel.alpha).max():.0e}")
assert np.allclose(by_features.alpha, by_kernel.alpha)

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
for sign, colour, marker in ((1, VERMILION, "^"), (-1, BLUE, "o")):
    left.scatter(*features[rings.y == sign][:, [0, 2]].T, c=colour, marker=marker)
left.set(xlabel="$x_1^2$", ylabel="$x_2^2$", title="In the new features a line will do")
plot_boundary(by_kernel, right).set(xlabel="$x_1$", ylabel="$x_2$")
plt.show()

# %% [markdown]
# ## What gamma does
#
# The RBF kernel is $k(a, c) = e^{-\gamma \|a - c\|^2}$. (This $\gamma$ is not the half-width of the
# street; both names are traditional.) Multiply out the square, and the factor
# $e^{2 \gamma\, a \cdot c}$ has a power series with every $(a \cdot c)^m$ in it: there are
# infinitely many features. The classifier is a sum of bumps of radius about $1 / \sqrt\gamma$, one
# on each support vector. Wide bumps can hardly bend the boundary. Narrow ones memorise the training
# points, which only fresh points will reveal.


# %%
def accuracy(solution, X, y):
    return np.mean(solution.predict(X) == y)


fig, axs = plt.subplots(1, 3, figsize=(13, 3.9), layout="constrained")
scores = []
for ax, gamma in zip(axs, (0.02, 1, 100), strict=True):
    solution = solve(Problem(train.X, train.y, C=10, kernel=RBF(gamma=gamma)))
    bumps = np.exp(-gamma * np.sum((test.X[:, None] - train.X) ** 2, axis=-1))
    assert np.allclose(bumps @ solution.beta + solution.b, solution.decision_function(test.X))
    seen, fresh = accuracy(solution, train.X, train.y), accuracy(solution, test.X, test.y)
    scores.append(fresh)
    print(f"gamma = {gamma:4}: {seen:.0%} of training points right, {fresh:.0%} of fresh ones")
    plot_boundary(solution, ax).set_title(rf"$\gamma$ = {gamma}: {fresh:.0%} on fresh points")
assert scores[1] > max(scores[0], scores[2])
plt.show()

# %% [markdown]
# ## Why features need scaling
#
# The distance $\|a - c\|^2$ adds up the columns in whatever units they came in, so the column with
# the largest numbers decides it. *Standardise*: take from each column its mean, and divide by its
# standard deviation. Compute both on the training rows only, or the test is no longer fresh.

# %%
wine = load_dataset("wine")
X, y = wine.X, wine.y == np.unique(wine.y)[1]  # one cultivar against the other two
held_out = np.arange(len(y)) % 2 == 1
mean, deviation = X[~held_out].mean(axis=0), X[~held_out].std(axis=0)
print(f"One of {X.shape[1]} columns has {deviation.max() ** 2 / np.sum(deviation**2):.1%}", end=" ")
print("of the squared distance.")

fig, ax = plt.subplots(layout="constrained")
gammas, best = np.logspace(-7, 1, 17), {}
for name, Z, colour, line in (
    ("as measured", X, VERMILION, "--s"),
    ("standardised", (X - mean) / deviation, GREEN, "-o"),
):
    fits = [solve(Problem(Z[~held_out], y[~held_out], C=10, kernel=RBF(gamma=g))) for g in gammas]
    scores = [100 * accuracy(fit, Z[held_out], y[held_out]) for fit in fits]
    best[name] = max(scores)
    print(f"{name}: at best {best[name]:.0f}% of held-out wines right")
    ax.semilogx(gammas, scores, line, color=colour, label=name)
assert best["standardised"] > best["as measured"]
ax.set(
    xlabel=r"$\gamma$", ylabel="held-out accuracy (%)", title="No gamma here makes up for bad units"
)
ax.legend()
plt.show()

# %% [markdown]
# **Next:** [Gradient descent and the alpha condition](08_the_alpha_condition.py), in which a method
# that has never heard of margins finds the SVM anyway.
