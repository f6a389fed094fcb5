# %% [markdown]
# # 12. Descent on any data
#
# **So far descent has had separable points, a flat boundary and no intercept. What if it has not?**
#
# ## With an intercept
#
# [Tutorial 8](08_the_alpha_condition.py) met three SVMs. Train $b$ like any other weight and it is
# the weight of a constant feature, so descent finds the SVM that pays for $b^2$. To find the usual
# one, $b$ must come free: before each step in $w$, move $b$ to wherever the loss is least.
#
# Write $q_i = \sigma(-y_i f(x_i))$ for how hard point $i$ pushes. At the best $b$ the loss's slope
# in $b$ is zero, which says $\sum_i q_i y_i = 0$. The measured alphas tend to $\eta\, t\, q_i$, so
# they obey $\sum_i \alpha_i y_i = 0$. That is the one KKT condition that was missing.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, softmax

from svmscratch import RBF, MulticlassProblem, Problem, solve
from svmscratch.data import make_circles
from svmscratch.figures import (
    BLUE,
    GREEN,
    INK,
    VERMILION,
    plot_alpha_history,
    plot_alphas_settling,
    plot_boundary,
    plot_class_support,
    plot_limit,
)
from svmscratch.implicit_bias import check_alpha_condition, check_limit

X = np.array([[0, 1], [0.5, -1], [-1, 0], [2.5, 0.5], [4, 2], [4, -1]])
y = np.repeat([-1, 1], 3)
svm = solve(Problem(X, y))


def pushes(b, w):
    return expit(-y * (X @ w + b))


def imbalance(b, w):
    return pushes(b, w) @ y


w = np.zeros(2)
eta = 0.5
steps = 5000
for _ in range(steps):
    b = brentq(imbalance, -100, 100, args=(w,))  # the b at which the imbalance is zero
    w = w + eta * (pushes(b, w) * y) @ X
measured = eta * steps * pushes(b, w)
print("the SVM's alpha:", svm.alpha.round(3))
print("measured:       ", measured.round(3))
assert np.allclose(measured, svm.alpha, atol=0.02)

report = check_alpha_condition(svm)
print(f"Extrapolated by gradient flow, the error is {report.error:.0e}: it {report.verdict}.")
assert report.verdict == "holds"

# %% [markdown]
# ## With a kernel
#
# Each step adds a multiple of each $\varphi(x_i)$ to $w$. So from $w = 0$ it stays a sum
# $\sum_i \beta_i \varphi(x_i)$, as in the [representer theorem](05b_kernels.py), and we need only
# keep $\beta$. With no intercept the scores are $K \beta$, and a step is
#
# $$\beta_i \;\leftarrow\; \beta_i + \eta\, y_i\, q_i.$$
#
# This is the descent of tutorial 8 in the kernel's features, so it must end at the kernel's SVM.
# With the RBF kernel any distinct points are separable. But many of them lie close to the margin
# and fade slowly, so real steps are still some way off.

# %%
rings = make_circles(16, noise=0.12, seed=0)
kernel = RBF(gamma=1)
svm = solve(Problem(rings.X, rings.y, kernel=kernel, intercept=False))
K = kernel(rings.X, rings.X)
beta = np.zeros(16)
eta = 0.5
steps = 20_000
for _ in range(steps):
    beta += eta * rings.y * expit(-rings.y * (K @ beta))

report = check_alpha_condition(svm, step_size=eta, steps=steps)
assert np.allclose(report.real.alpha, eta * steps * np.exp(-rings.y * (K @ beta)))
print(f"After real steps the error is {report.real.equality_error:.2f}.")
print(f"Extrapolated, it is {report.error:.0e}: the alpha condition {report.verdict}.")
assert report.verdict == "holds"

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
plot_boundary(svm, left)
plot_alpha_history(report, right)
plt.show()

# %% [markdown]
# ## When no boundary separates
#
# Go back to $z_i = y_i x_i$, with no kernel and no intercept. If every direction lowers some
# margin, the loss has a lowest point, and descent stops there. No SVM comes into it. But the loss
# no longer flattens out, so from here on the step must stay below the [edge of
# stability](09_the_edge_of_stability.py).
#
# There is also a case between the two. Below, three of the $z_i$ lie on the first axis and point
# both ways, so raising one's margin lowers another's. Call them *stuck*. They do not depend on the
# second weight, which can raise the other points' margins for ever. So descent does one thing in
# each direction:
#
# $$w_t \approx \underbrace{v}_{\text{offset}} + \underbrace{\hat w}_{\text{direction}} \log t.$$
#
# The *offset* minimises the loss of the stuck points, within their span. The *direction* is the
# hard-margin SVM of the other points, once their parts in that span are taken away. Here those
# points become $(0, 1)$ and $(0, 2)$, so $\hat w = (0, 1)$. What the formula leaves out is
# orthogonal to the stuck points, and grows more slowly than $\log t$, if at all.

# %%
Z = np.array([[1, 0], [1, 0], [-1, 0], [-1, 1], [2, 2]])
path = [np.array([-1.0, -1.0])]
for _ in range(20_000):
    path.append(path[-1] + 0.5 * expit(-Z @ path[-1]) @ Z)
path = np.array(path)
growth = (path[20_000, 1] - path[10_000, 1]) / np.log(2)

limit = check_limit(Z, np.ones(len(Z)))
print(f"predicted: offset {limit.offset.round(3)}, direction {limit.direction.round(3)}")
print(f"real steps: w0 = {path[-1, 0]:.3f}, and w1 grows as {growth:.3f} log t")
print(f"stuck: {limit.stuck}. Verdict, with extrapolation: {limit.verdict}")
assert np.isclose(path[-1, 0], limit.offset[0], atol=0.01) and np.isclose(growth, 1, atol=0.01)
assert np.allclose(limit.direction, [0, 1]) and limit.verdict == "holds"

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
t = np.arange(1, len(path))
left.semilogx(t, path[1:, 1], color=BLUE, label="w1")
left.semilogx(t, path[1:, 0], "--", color=VERMILION, label="w0")
left.axhline(limit.offset[0], color=INK, lw=1, ls=":", label="the predicted offset")
left.semilogx(t, np.log(t), "-.", color=GREEN, lw=1, label="log t")
left.set(xlabel="steps, t", ylabel="weight", title="Only one weight settles")
left.legend()
plot_limit(limit, right)
plt.show()

# %% [markdown]
# This is not the soft-margin SVM, for any $C$. The stuck points are fitted by the logistic loss,
# and not by the hinge.
#
# ## With many classes
#
# A network's last layer has a row of weights $w_k$ for each class, and the softmax turns the scores
# $w_k \cdot x$ into chances $P(k \mid x)$. A point now has a margin against each wrong class,
# $(w_{y_i} - w_k) \cdot x_i$. The least $W$ that makes them all 1 or more is *Crammer and Singer's
# SVM*, and it has an $\alpha_{ik}$ for each point and wrong class.
#
# Point $i$ pushes against class $k$ as hard as $P(k \mid x_i)$. So the alpha condition becomes
# $\eta\, t\, P(k \mid x_i) \to \alpha_{ik}$. Plain steps near it slowly. `check_limit` adds
# momentum, and gets all the way with no extrapolation.

# %%
X = np.array([[2, 0], [3, 2], [0, 1], [-1, 3], [-1, -1], [0, -3]])
y = np.repeat([0, 1, 2], 2)
svm = solve(MulticlassProblem(X, y))
is_own = np.eye(3)[y]

W = np.zeros((3, 2))
eta = 0.2
steps = 20_000
for _ in range(steps):
    P = softmax(X @ W.T, axis=1)
    W = W + eta * (is_own - P).T @ X
measured = eta * steps * P * (1 - is_own)

limit = check_limit(X, y)
print("the SVM's alpha:", limit.alpha.round(3), "measured:", measured.round(3), sep="\n")
print(f"With momentum, the error after {limit.steps} real steps is {limit.error:.0e}.")
assert np.allclose(measured, limit.alpha, atol=0.1) and np.allclose(limit.direction, svm.w)
assert limit.outcome == "holds by real steps"

fig, (left, middle, right) = plt.subplots(1, 3, figsize=(15, 4.6), layout="constrained")
plot_boundary(svm, left)
plot_class_support(limit, middle)
plot_alphas_settling(limit, right)
plt.show()

# %% [markdown]
# **Try it.** `svmscratch bias DATA` takes `--intercept`, `--kernel`, and [any
# data](../docs/any-data.md), with any number of classes. The manual says [which of this is
# proved](../docs/alpha-condition.md#what-is-proved), and which is only checked by computing.
# With `svmscratch play` running, watch [descent with a
# kernel](http://127.0.0.1:8642/#preset=moons&view=descent).
#
# ## Problems
#
# **1.** Find the offset of the example by hand. Its stuck points are $z = 1, 1, -1$ on the first
# axis.
#
# <details><summary>Answer</summary>
#
# The loss is $2 \log(1 + e^{-w}) + \log(1 + e^{w})$. Its slope is zero when
# $2 \sigma(-w) = \sigma(w)$, which is $e^w = 2$. So the offset is $\log 2 \approx 0.693$, and the
# model gives the probability $\tfrac23$ that it saw.
#
# </details>
#
# **2.** On a line, $x = 1$ is negative and $x = 3$ is positive. Where is the boundary for descent
# with the best $b$? And with $b$ trained as a weight?
#
# <details><summary>Answer</summary>
#
# It tends to $x = 2$ both times, since both SVMs have $w = 1$ and $b = -2$. The constraints
# $w + b \le -1$ and $3w + b \ge 1$ force $w \ge 1$ and $b \le -2$, so that answer has the least
# $w^2$ and also the least $w^2 + b^2$. The two SVMs can agree, though they need not.
#
# </details>
#
# **3.** Two copies of one point have opposite labels. Can the RBF kernel separate them? What score
# does descent give that point in the end?
#
# <details><summary>Answer</summary>
#
# No kernel can, as they have the same features. They are stuck, and their loss
# $\log(1 + e^{-f}) + \log(1 + e^{f})$ is least at $f = 0$.
#
# </details>
#
# **Next:** [Other optimisers](13_other_optimisers.py).
