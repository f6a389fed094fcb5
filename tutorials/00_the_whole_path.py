# %% [markdown]
# # 0. The whole path in five minutes
#
# **Do three solvers and gradient descent all arrive at the same classifier?**
#
# This is the tour, so take its words on trust: the later tutorials define and derive each one. We
# start with two clouds of points $x_i$, labelled $y_i = +1$ and $-1$, that a line through the
# origin can separate.

# %%
import matplotlib.pyplot as plt

from svmscratch import Problem, check_kkt, compare, prove
from svmscratch.data import make_blobs
from svmscratch.figures import plot_alpha_history, plot_boundary, plot_kkt
from svmscratch.implicit_bias import check_alpha_condition

data = make_blobs(40, margin=0.5, seed=3)
problem = Problem(data.X, data.y, intercept=False)

# %% [markdown]
# ## Solve it
#
# A *support vector machine* (SVM) is the boundary with the widest empty street around it. `compare`
# finds it in three ways: `primal` solves for the boundary, while `qp` and `smo` solve for a weight
# $\alpha_i \ge 0$ on each point. The boundary is at a right angle to
# $w = \sum_i \alpha_i y_i x_i$. Only the points on the street's kerbs have any weight: they are the
# *support vectors*.

# %%
comparison = compare(problem, ["primal", "qp", "smo"])
for name, answer in comparison.solutions.items():
    print(f"{name:>8}: half-width {answer.gamma:.12f}, support vectors {answer.support}")
print("They agree:", comparison.agree)
assert comparison.verdict == "agree" and len(comparison.solutions) == 3

solution = comparison.solutions["smo"]
plot_boundary(solution)
plt.show()

# %% [markdown]
# ## Check it
#
# Solvers can agree and all be wrong. The *Karush-Kuhn-Tucker (KKT) conditions* need no second
# opinion. They ask four things:
#
# - $w$ is that weighted sum of the points.
# - Every point is on its own side, and none is in the street.
# - No weight is negative.
# - A point has weight only if it is on a kerb.
#
# An answer that meets all four is the best there is. A point's *margin*, $y_i\, w \cdot x_i$, is 1
# on its kerb and more beyond it. So in the figure, every point must lie on the grey path.

# %%
kkt = check_kkt(solution)
print(kkt.summary)
assert kkt.satisfied
plot_kkt(kkt)
plt.show()

# %% [markdown]
# That check allows for the computer's rounding. `prove` repeats it in fractions, with none.

# %%
proof = prove(solution)
print(proof.reason)
assert proof.proved

# %% [markdown]
# ## Find it again, by accident
#
# *Logistic regression* is another classifier, trained by many small steps downhill, and it knows
# nothing about streets. At each step every point pushes on $w$, and as the steps go on, only the
# support vectors keep a share of the pushing. Suitably scaled, those shares become the SVM's
# $\alpha_i$. That is the *alpha condition*. Plain steps get there very slowly, so here they are
# accelerated by momentum. Every step in the figure was really taken.

# %%
report = check_alpha_condition(solution, optimiser="accelerated", flow=False)
print("the SVM's alpha:", solution.alpha[solution.support].round(8))
print("from descent:   ", report.measured_alpha[solution.support].round(8))
print(f"The alpha condition {report.outcome}, after {report.trajectory.steps:,} of them.")
assert report.outcome == "holds by real steps"
plot_alpha_history(report).set_ylabel("alpha, measured from descent")
plt.show()

# %% [markdown]
# **Try it.** With `svmscratch play` running, open [two
# clouds](http://127.0.0.1:8642/#preset=clouds) and drag the points about.
#
# **Read it.** The file `svmscratch/textbook.py` has this whole path in plain NumPy, and each of its
# functions names the tutorial that derives it. Run it with `python -m svmscratch.textbook`. To read
# it in a notebook, run `from svmscratch import textbook` and then `textbook??`.
#
# ## Problems
#
# **1.** On a line, $x = -1$ is negative, and $x = 3$ and $x = 7$ are positive. Where is the
# boundary with the widest street, if it need not pass through the origin? Which are the support
# vectors?
#
# <details><summary>Answer</summary>
#
# It is at $x = 1$, half-way between $-1$ and 3, and the street is 4 wide. Those two are the support
# vectors. The point at 7 could be deleted.
#
# </details>
#
# **2.** A solver gives the weight 0.4 to a point whose margin is 3. Can its answer be the best?
#
# <details><summary>Answer</summary>
#
# No. That point is beyond its kerb, so the fourth condition says that it must have no weight.
#
# </details>
#
# **Next:** [What is a margin?](01_margins.py) starts from the beginning.
