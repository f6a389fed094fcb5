# %% [markdown]
# # 10. The theorem table
#
# **A theorem says that descent works at any step size. Can we watch it being true?**
#
# Split an iterate into its length $w$ along the SVM's direction and its orthogonal part $v$. Every
# margin point has the margin $\gamma w + z_i \cdot v$, and in any direction $v$ at least one has
# $z_i \cdot v \le 0$. That point alone adds $\tfrac12 \eta \gamma e^{-\gamma w}$ to $w$, so
# $e^{\gamma w}$ gains $\eta \gamma^2 / 2$ a step:
#
# $$w_t \ge \log(1 + \eta \gamma^2 t / 2) / \gamma.$$
#
# This is part B of Theorem 4.1 of Wu, Braverman and Lee (2023). Nothing in it needs a small step.

# %%
import matplotlib.pyplot as plt
import numpy as np

from svmscratch import Problem, solve
from svmscratch.figures import plot_bound, plot_looseness
from svmscratch.implicit_bias import check_theorems

Z = np.array([[0.3, 0.9], [0.3, -0.5], [0.8, 0.4]])
svm = solve(Problem(Z, [1, 1, 1], intercept=False))
eta, path = 10.0, [np.zeros(2)]
for _ in range(2000):
    path.append(path[-1] + eta * Z.T @ (1 / (1 + np.exp(Z @ path[-1]))))

report = check_theorems(svm, eta, iterates=path)
for row in report.data_rows:
    print(f"{row.name:<11}{row.verdict:<7}{'vacuous' * row.vacuous:<9}{row.statement}")
assert report.verdict == "holds"

# %% [markdown]
# ## True is not the same as useful
#
# Part A bounds the loss by way of $G = \sum e^{-z_i \cdot v}$ over the margin points, and $H$, the
# same sum over the rest. The paper takes the largest values that they could ever have, which are
# enormous: a bound like that is *vacuous*. The *sharp* form uses their current values.

# %%
fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
plot_looseness(report, left)
plot_bound(report["4.1A sharp"], right)
plt.show()

# %% [markdown]
# ## Would it notice a mistake?
#
# Move one iterate by 0.01. The sharp rows object, and the vacuous ones do not. The path is then
# no longer gradient descent's, so the report as a whole says that the theorems do not apply to it.

# %%
path[1000] = path[1000] + [0, 0.01]
wrong = check_theorems(svm, eta, iterates=path)
for row in wrong.failures:
    print(f"{row.name}: {row.reason}")
print(wrong)
assert wrong["B.8 sharp"].verdict == "fails" and wrong["B.8"].verdict == "holds"

# %% [markdown]
# **Next:** [a loss for which none of this is true](11_exponential_against_logistic.py). For your
# own data, run `svmscratch theorems DATA`; [the manual](../docs/theorems.md) explains each row.
