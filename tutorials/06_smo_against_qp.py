# %% [markdown]
# # 6. SMO against QP
#
# **Two very different methods solve the same dual. Do they agree, and what does each cost?**
#
# SMO walks along the walls of the box, two alphas at a time. cvxopt's *interior-point* method stays
# strictly inside it. It softens slackness from $\alpha_i s_i = 0$ to $\alpha_i s_i = \mu$, where
# $s_i$ is the multiplier of the bound $\alpha_i \ge 0$, takes a Newton step on all the KKT
# equations at once, and shrinks $\mu$. (A *Newton step* replaces equations by their tangents, and
# solves those.)
#
# ## What must agree
#
# The dual is $D = \sum_i \alpha_i - \tfrac12 \|w\|^2$, with $w$ linear in $\alpha$. Expand it about
# an optimum $\alpha^*$. No allowed direction leads uphill from there, so the linear term is at most
# zero, and the quadratic term leaves
#
# $$\tfrac12 \|w - w^*\|^2 \;\le\; D(\alpha^*) - D(\alpha).$$
#
# So solvers that both reach the top must agree on $w$. They need agree on $\alpha$ and $b$ only
# when those are unique. The package *polishes* every solver's answer, by solving the KKT equations
# exactly. After that, agreement shows little, so we look at each one's own answer, kept in `raw`.

# %%
import matplotlib.pyplot as plt
import numpy as np

from svmscratch import RBF, Problem, compare, solve
from svmscratch.data import make_moons
from svmscratch.figures import BLUE, GREY, VERMILION, plot_alphas

data = make_moons(120, noise=0.25, seed=0)
problem = Problem(data.X, data.y, C=3, kernel=RBF(gamma=2))
comparison = compare(problem, ["smo", "qp"])
smo, qp = comparison.solutions["smo"], comparison.solutions["qp"]
K = problem.kernel(data.X, data.X)

for exact in (smo, qp):
    own = exact.raw
    difference = own.beta - exact.beta
    distance = difference @ K @ difference / 2  # |w - w*|^2 / 2
    print(
        f"{own.method:>3}: {own.iterations:4} iterations, objective {own.dual_objective:.10f}, "
        f"{np.sum(own.alpha == 0):2} exact zeros"
    )
    assert distance <= exact.dual_objective - own.dual_objective + 1e-11
print(f"They agree: {comparison.agree}. Alpha is unique: {comparison.alpha_unique}.")
assert comparison.agree and np.allclose(smo.raw.alpha, qp.raw.alpha, atol=1e-3)

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
plot_alphas(smo, qp, left)
order = np.argsort(-qp.raw.alpha)
right.plot(qp.raw.alpha[order], "o", color=VERMILION, mfc="none", label="QP")
right.plot(smo.raw.alpha[order], ".", color=BLUE, label="SMO")
right.set_yscale("symlog", linthresh=1e-16)
right.set(xlabel="points, by falling alpha", ylabel=r"$\alpha$", ylim=(-1e-16, 30))
right.set(yticks=[0, 1e-15, 1e-10, 1e-5, 1], title="Only SMO lands on zero")
right.legend()
plt.show()

# %% [markdown]
# ## What they cost
#
# A Newton step solves $n$ linear equations, which takes about $n^3 / 3$ operations, but the number
# of steps hardly depends on $n$. An SMO step scans and updates $n$ residuals. How many steps it
# takes depends on the data, and there is at least one for every two support vectors. If that count
# grows no faster than $n$, and building $K$ costs $n^2$, then
#
# $$\text{QP} \sim n^3, \qquad \text{SMO} \sim n^2.$$
#
# The iteration counts below are properties of the methods. The seconds are one run on the machine
# at hand, and at these sizes they include much overhead, so read the trend and not the digits.

# %%
sizes = np.array([50, 100, 200, 400, 800, 1600])
runs = {"smo": [], "qp": []}
for n in sizes:
    data = make_moons(n, noise=0.25, seed=0)
    problem = Problem(data.X, data.y, C=1, kernel=RBF(gamma=2))
    for method, answers in runs.items():
        answers.append(solve(problem, method).raw)
    smo, qp = runs["smo"][-1], runs["qp"][-1]
    print(
        f"n = {n:3}: SMO {smo.iterations:5} steps in {smo.seconds:.3f} s, "
        f"QP {qp.iterations:2} steps in {qp.seconds:.3f} s"
    )
    assert np.isclose(smo.dual_objective, qp.dual_objective, rtol=1e-6)
assert runs["qp"][-1].iterations < 50 < runs["smo"][-1].iterations

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
for method, colour, line in (("smo", BLUE, "-o"), ("qp", VERMILION, "--s")):
    look = {"color": colour, "label": method.upper()}
    left.loglog(sizes, [run.iterations for run in runs[method]], line, **look)
    right.loglog(sizes, [run.seconds for run in runs[method]], line, **look)
left.set(ylabel="iterations", title="Many steps, or a few")
right.set(ylabel="seconds", title="Time, in one run")
for ax in (left, right):
    ax.set_xticks(sizes, map(str, sizes))
    ax.set_xticks([], minor=True)
    ax.set_xlabel("points, n")
    ax.grid(color=GREY, alpha=0.2)
    ax.legend()
plt.show()

# %% [markdown]
# ## Where SMO struggles
#
# SMO sees two coordinates at a time, so it zigzags along a narrow valley, and a large $C$ makes the
# valley long. Newton's method sees all the curvature at once, and hardly notices.

# %%
data = make_moons(100, noise=0.3, seed=0)
counts = []
for C in (0.1, 1, 10, 100):
    problem = Problem(data.X, data.y, C=C, kernel=RBF(gamma=2))
    counts.append([solve(problem, method, max_iter=10**6).iterations for method in runs])
    print(f"C = {C:5}: SMO {counts[-1][0]:6} steps, QP {counts[-1][1]} steps")
smo_growth, qp_growth = np.divide(counts[-1], counts[0])
assert smo_growth > 3 * qp_growth

# %% [markdown]
# Memory decides in the end. The QP needs all $n^2$ entries of $K$, while an SMO step needs two
# rows, which can be computed on demand. That is why large kernel SVMs are trained by SMO.
#
# **Try it.** `svmscratch compare DATA` runs this comparison on a file of your own. To enter the SMO
# that you wrote for exercise 9, and replay its steps on a web page, add
# `--methods qp my-exercises/ex09_smo.py:smo --report smo.html`. See [the
# exercises](../docs/exercises.md#your-smo-against-a-qp). With `svmscratch play` running, count
# SMO's steps on the moons at [C = 1](http://127.0.0.1:8642/#preset=moons&view=smo&C=1) and at [C =
# 100](http://127.0.0.1:8642/#preset=moons&view=smo&C=100).
#
# ## Problems
#
# **1.** A solver's allowed alpha has a dual objective within $10^{-6}$ of the top. How far can its
# $w$ be from the best?
#
# <details><summary>Answer</summary>
#
# $\tfrac12 \|w - w^*\|^2 \le 10^{-6}$, so the distance is at most about $1.4 \times 10^{-3}$. Six
# digits of the objective promise only three of $w$.
#
# </details>
#
# **2.** A number takes 8 bytes. For 100,000 points, how much memory does $K$ need? And two rows of
# it?
#
# <details><summary>Answer</summary>
#
# $8 \times 10^{10}$ bytes, or 80 GB, against 1.6 MB.
#
# </details>
#
# **3.** Both methods take a second on 1,000 points. If they grow as $n^3$ and $n^2$, how long do
# they take on 20,000?
#
# <details><summary>Answer</summary>
#
# The QP takes 8,000 seconds, which is over two hours. SMO takes 400.
#
# </details>
#
# **Next:** [Why margins generalise](06b_why_margins_generalise.py).
