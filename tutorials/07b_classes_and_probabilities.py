# %% [markdown]
# # 7b. Rare classes, many classes and probabilities
#
# **The SVM gives one of two labels, and treats both alike. What if we need more?**
#
# ## A rare class
#
# When one class is rare, the cheapest plan may be to give up on it. Accuracy hides that: with 5% of
# the points positive, always saying "negative" scores 95%. Look instead at each class's *recall*,
# the share of its points that are found. The mean of the recalls is the *balanced accuracy*.
#
# The dual shows the trouble. The two classes must push equally hard in total, as
# $\sum_i \alpha_i y_i = 0$, and a few points capped at $C$ cannot push very hard. So give each
# point a weight $s_i$, and charge $C s_i$ for its slack. Its box becomes
# $0 \le \alpha_i \le C s_i$. The *balanced* weights, $n / 2$ over the size of the point's class,
# give both classes the same total.

# %%
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from svmscratch import Dataset, Linear, Problem, solve
from svmscratch.figures import BLUE, GREEN, GREY, INK, VERMILION, plot_boundary
from svmscratch.models import fit_model

rng = np.random.default_rng(1)


def clouds(centres, sizes):
    """A round cloud at each centre, with the labels 0, 1 and so on."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    return rng.normal(size=(len(y), 2)) + np.array(centres)[y], y


centres = [[0, 0], [1.5, 1]]
X, y = clouds(centres, [285, 15])
fresh_X, fresh_y = clouds(centres, [9500, 500])
fig, axs = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
weights = {"equal": np.ones(len(y)), "balanced": len(y) / 2 / np.bincount(y)[y]}
accuracy = {}
balanced_accuracy = {}
for ax, name in zip(axs, weights, strict=True):
    svm = solve(Problem(X, y, C=1, sample_weight=weights[name]))
    right = svm.predict(fresh_X) == fresh_y
    common = right[fresh_y == 0].mean()
    rare = right[fresh_y == 1].mean()
    print(f"{name:>8}: accuracy {right.mean():.0%}; recall {common:.0%} and {rare:.0%}")
    assert np.allclose(svm.w, 0) == (name == "equal")
    accuracy[name] = right.mean()
    balanced_accuracy[name] = (common + rare) / 2
    plot_boundary(svm, ax).set_title(f"{name.capitalize()} weights: rare recall {rare:.0%}")
assert accuracy["balanced"] < accuracy["equal"]
assert balanced_accuracy["balanced"] > balanced_accuracy["equal"] + 0.15
plt.show()

# %% [markdown]
# With equal weights the answer is $w = 0$: there is no boundary, and every point is called
# negative. The balanced weights bought recall with false alarms, and accuracy fell. Whether that is
# a good trade depends on what each mistake costs, which no data can tell you.
#
# ## Several classes
#
# There are two usual ways to build a classifier of $k$ classes from SVMs of two.
#
# - *One against the rest* trains $k$ SVMs, each with one class as positive. Their signs may claim a
#   point for two classes or for none, so the highest score wins. But each SVM is imbalanced, and
#   nothing puts their scores on one scale.
# - *One against one* trains an SVM on each of the $k (k - 1) / 2$ pairs, and lets them vote. The
#   fits are many but small. Votes can tie, and then the first class wins. LIBSVM and this package
#   do this.
#
# A third way, Crammer and Singer's, solves one larger QP, in which each point's own score must beat
# every other class's by 1.

# %%
X, y = clouds([[0, 2.2], [-2, -1], [2.4, -1]], [25, 25, 25])
ticks = np.linspace(-5, 5, 300)
x0, x1 = np.meshgrid(ticks, ticks)
grid = np.column_stack([x0.ravel(), x1.ravel()])

scores = np.array([solve(Problem(X, y == k, C=1)).decision_function(grid) for k in range(3)])
votes = np.zeros_like(scores)
for pair in combinations(range(3), 2):
    rows = np.isin(y, pair)
    chosen = solve(Problem(X[rows], y[rows], C=1)).predict(grid)
    votes[chosen, np.arange(len(grid))] += 1

model = fit_model(Dataset(X, y), C=1, kernel=Linear(), standardise=False)
agreed = np.mean(votes.argmax(axis=0) == scores.argmax(axis=0))
print(f"The two ways agree on {agreed:.0%} of the picture.")
assert np.array_equal(votes.argmax(axis=0), model.predict(grid))

fig, axs = plt.subplots(1, 2, figsize=(11, 5.2), layout="constrained")
colours = (BLUE, VERMILION, GREEN)
for ax, winner, undecided, title in (
    (axs[0], scores.argmax(0), np.sum(scores > 0, 0) != 1, "One against the rest"),
    (axs[1], votes.argmax(0), votes.max(0) == 1, "One against one"),
):
    ax.contourf(x0, x1, winner.reshape(x0.shape), [-0.5, 0.5, 1.5, 2.5], colors=colours, alpha=0.15)
    ax.contourf(x0, x1, undecided.reshape(x0.shape), [0.5, 1.5], colors="none", hatches=["///"])
    for k, marker in enumerate("o^s"):
        ax.scatter(*X[y == k].T, color=colours[k], marker=marker)
    ax.set(title=title, xlabel="x0", ylabel="x1", aspect="equal")
fig.suptitle("The hatched places are claimed twice or never, or have a tied vote")
plt.show()

# %% [markdown]
# ## Probabilities
#
# A score is not a probability: the hinge loss [aims only at the likelier
# class](03b_soft_margins.py). But a larger score does tend to mean a surer answer. *Platt scaling*
# turns one into the other by logistic regression, with the score as its only feature:
#
# $$P(y = +1 \mid x) = \frac{1}{1 + e^{A f(x) + B}}.$$
#
# The SVM has pushed its own training points away from the boundary, so their scores look surer than
# a fresh point's would. Fit $A$ and $B$ to cross-validated scores.
#
# Probabilities are *calibrated* if, of the fresh points that are given 70%, about 70% are positive.
# That can be checked, and should be, since nothing guarantees it.

# %%
X, y = clouds(centres, [200, 200])
fresh_X, fresh_y = clouds(centres, [10_000, 10_000])
fold = np.arange(len(y)) % 5
held_out = np.empty(len(y))
for k in range(5):
    svm = solve(Problem(X[fold != k], y[fold != k], C=1))
    held_out[fold == k] = svm.decision_function(X[fold == k])

signs = np.where(y == 1, 1, -1)


def logistic_loss(parameters):
    A, B = parameters
    return np.logaddexp(0, signs * (A * held_out + B)).sum()


A, B = minimize(logistic_loss, [0, 0]).x
f = solve(Problem(X, y, C=1)).decision_function(fresh_X)
chance = expit(-(A * f + B))

model = fit_model(Dataset(X, y), C=1, kernel=Linear(), standardise=False, probability=True)
difference = np.abs(model.probabilities(fresh_X)[:, 1] - chance).max()
print(
    f"A = {A:.2f}, B = {B:.2f}. The package, with other folds, differs by {difference:.2f} at most."
)
assert difference < 0.05

groups = np.array_split(np.argsort(f), 20)
score = np.array([f[group].mean() for group in groups])
said = np.array([chance[group].mean() for group in groups])
happened = np.array([fresh_y[group].mean() for group in groups])
assert np.abs(said - happened).max() < 0.1

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
left.plot(np.sort(f), chance[np.argsort(f)], color=INK, label="Platt's sigmoid")
left.plot(score, happened, "o", color=VERMILION, label="groups of fresh points")
left.set(xlabel="score, f(x)", ylabel="share that are positive", title="From score to probability")
left.legend(loc="upper left")
right.axline((0, 0), slope=1, color=GREY, label="calibrated")
right.plot(said, happened, "o", color=VERMILION)
right.set(xlabel="probability given", ylabel="share that are positive", title="Is it calibrated?")
right.legend(loc="upper left")
plt.show()

# %% [markdown]
# **Try it.** `svmscratch train` takes any number of classes, `--class-weight balanced` and
# `--probability`: see [Train and predict](../docs/train-and-predict.md).
#
# ## Problems
#
# **1.** There are 990 negative points and 10 positive. What are the accuracy and the balanced
# accuracy of always saying "negative"? What are the balanced weights?
#
# <details><summary>Answer</summary>
#
# They are 99% and 50%. A negative point weighs $500 / 990 \approx 0.5$, and a positive one
# $500 / 10 = 50$.
#
# </details>
#
# **2.** Ten classes have 1,000 points each, and a fit on $n$ points costs $n^2$. Which is cheaper,
# one against one or one against the rest?
#
# <details><summary>Answer</summary>
#
# One against one costs $45 \times 2000^2 = 1.8 \times 10^8$. One against the rest costs
# $10 \times 10000^2 = 10^9$, over five times as much.
#
# </details>
#
# **3.** Platt scaling finds $A = -2$ and $B = 1$. What label does the SVM give a point with
# $f = 0.25$, and what is its probability of being positive?
#
# <details><summary>Answer</summary>
#
# The label is $+1$, but the probability is $1 / (1 + e^{0.5}) \approx 0.38$. The sigmoid crosses
# one half at $f = -B / A = 0.5$, so the two can disagree near the boundary.
#
# </details>
#
# **Next:** [Regression, nu and one-class](07c_regression_nu_and_one_class.py).
