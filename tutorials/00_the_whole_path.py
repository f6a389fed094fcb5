# %% [markdown]
# # 0. The whole path in five minutes
#
# **Do three solvers and plain gradient descent all arrive at the same classifier?**
#
# This is the tour; the later tutorials derive each step. We start with two clouds of points that
# a line through the origin can separate.

# %%
import matplotlib.pyplot as plt

from svmscratch import Problem, check_kkt, compare
from svmscratch.data import make_blobs
from svmscratch.figures import plot_alpha_history, plot_boundary, plot_kkt
from svmscratch.implicit_bias import check_alpha_condition

data = make_blobs(40, margin=0.5, seed=3)
problem = Problem(data.X, data.y, intercept=False)

# %% [markdown]
# ## Solve it
#
# The SVM is the boundary with the widest empty street around it. `compare` finds it with every
# solver. Each point gets a weight $\alpha_i \ge 0$, and $w = \sum_i \alpha_i y_i x_i$. Only the
# points on the kerb have any weight: they are the *support vectors*.

# %%
comparison = compare(problem)
for name, answer in comparison.solutions.items():
    print(f"{name:>8}: half-width {answer.gamma:.12f}, support vectors {answer.support}")
print("They agree:", comparison.agree)
assert comparison.agree

solution = comparison.solutions["smo"]
plot_boundary(solution)
plt.show()

# %% [markdown]
# ## Prove it
#
# Agreement is not proof. The KKT conditions are: a point has weight only if it is on the margin,
# and no point is inside it. In the figure, every point must lie on the grey path.

# %%
kkt = check_kkt(solution)
print(kkt.summary)
assert kkt.satisfied
plot_kkt(kkt)
plt.show()

# %% [markdown]
# ## Find it again, by accident
#
# Gradient descent on the logistic loss knows nothing about margins. Yet after $t$ steps of size
# $\eta$, the number $\eta\, t\, e^{-y_i w_t \cdot x_i}$ approaches the SVM's $\alpha_i$. The
# approach is slow, so the shaded part of the figure is extrapolated by gradient flow.

# %%
report = check_alpha_condition(solution)
print(f"The alpha condition {report.verdict}. {report.reason}")
assert report.verdict == "holds"
plot_alpha_history(report)
plt.show()

# %% [markdown]
# **Next:** [What is a margin?](01_margins.py) starts from the beginning.
