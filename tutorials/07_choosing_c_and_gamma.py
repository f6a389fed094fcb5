# %% [markdown]
# # 7. Choosing C and gamma
#
# **Soft margins and kernels leave two numbers to us. How do we choose them without fooling
# ourselves?**
#
# [The price of slack](03b_soft_margins.py), $C$, and [the RBF kernel's](05b_kernels.py) $\gamma$
# are *hyperparameters*: the fit takes them as given. The share of training points that it gets
# right, its training *accuracy*, cannot choose them. That is best with narrow bumps and dear slack,
# which *overfit*: they follow the noise. At the other end the boundary is too stiff to follow
# anything, and *underfits*.

# %%
import matplotlib.pyplot as plt
import numpy as np

from svmscratch import RBF, Dataset, Problem, load_dataset, solve
from svmscratch.data import make_moons
from svmscratch.figures import BLUE, GREEN, GREY, VERMILION, plot_boundary, plot_tuning
from svmscratch.models import fit_model, tune

moons = make_moons(100, noise=0.3, seed=0)
fig, axs = plt.subplots(1, 3, figsize=(13, 4.2), layout="constrained")
seen = []
for ax, (C, gamma) in zip(axs, ((0.1, 0.1), (1, 1), (1000, 30)), strict=True):
    solution = solve(Problem(moons.X, moons.y, C=C, kernel=RBF(gamma=gamma)))
    seen.append(np.mean(solution.predict(moons.X) == moons.y))
    title = f"C = {C}, $\\gamma$ = {gamma}\ntraining accuracy {seen[-1]:.0%}"
    plot_boundary(solution, ax).set_title(title)
assert seen == sorted(seen) and seen[-1] == 1
plt.show()

# %% [markdown]
# ## First, put the test set away
#
# Points can do three jobs, and a point that has done one of the first two cannot do the third.
#
# | Job | Called |
# |---|---|
# | fitting alpha and $b$ | training |
# | comparing settings | validation |
# | measuring the one that we chose, once | testing |
#
# So before looking at anything, we lock a third of these tumours away as the *test set*. The rest
# do both other jobs, by *cross-validation*. Deal them into five *folds*. Train on four and predict
# the fifth, each in turn, and count the right answers. It is
# [leave-one-out](06b_why_margins_generalise.py) at the cost of five fits.
#
# ## Scale inside the fold
#
# The distance $\|a - c\|^2$ adds up the columns in whatever units they came in, so the column with
# the largest numbers decides it. *Standardise*: take from each column its mean, and divide by its
# standard deviation. Those two are fitted as well, so they must come from the training folds alone.

# %%
tumours = load_dataset("breast-cancer")
rng = np.random.default_rng(0)
test, rest = np.split(rng.permutation(len(tumours.y)), [len(tumours.y) // 3])
X = tumours.X[rest]
y = tumours.y[rest]
print(f"One of {X.shape[1]} columns has {X.var(0).max() / X.var(0).sum():.0%} of the distance.")


def cross_validated(fold, C, gamma, standardise):
    """The accuracy on rows that took no part in their own prediction."""
    right = 0
    for k in np.unique(fold):
        train = fold != k
        Z = X
        if standardise:
            Z = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
        svm = solve(Problem(Z[train], y[train], C=C, kernel=RBF(gamma=gamma)))
        right += np.sum(svm.predict(Z[~train]) == y[~train])
    return right / len(y)


fold = np.arange(len(y)) % 5
gammas = np.logspace(-7, 1, 9)
raw = [100 * cross_validated(fold, 10, gamma, standardise=False) for gamma in gammas]
scaled = [100 * cross_validated(fold, 10, gamma, standardise=True) for gamma in gammas]
assert max(scaled) > max(raw)

fig, ax = plt.subplots(layout="constrained")
ax.semilogx(gammas, raw, "--s", color=VERMILION, label="as measured")
ax.semilogx(gammas, scaled, "-o", color=GREEN, label="standardised")
ax.set(xlabel=r"$\gamma$", ylabel="cross-validated accuracy (%)", title="Units matter (C = 10)")
ax.legend(loc="center left")
plt.show()

# %% [markdown]
# ## Search a grid, then test once
#
# $C$ and $\gamma$ can stand in for each other, since wide bumps with large alphas can still bend
# the boundary. So search them together, in steps of a constant factor. `tune` runs the loop above
# on every cell of such a grid. Then we train the winner on all five folds, and only then unlock the
# test set.
#
# An accuracy $p$ on $m$ points is uncertain by about $\sqrt{p (1 - p) / m}$, its *standard error*.
# Settings that differ by less than that are as good as tied.

# %%
tuning = tune(Dataset(X, y), standardise=True)
by_hand = cross_validated(tuning.fold, tuning.C, tuning.gamma, standardise=True)
assert np.isclose(tuning.score, by_hand)
print(f"The winner is C = {tuning.C:g}, gamma = {tuning.gamma:.2g}, at {tuning.score:.1%}.")

model = fit_model(Dataset(X, y), standardise=True, **tuning.best)
p = np.mean(model.predict(tumours.X[test]) == tumours.y[test])
print(f"On the test set: {p:.1%}, give or take {np.sqrt(p * (1 - p) / len(test)):.1%}.")
assert p > 0.9

plot_tuning(tuning)
plt.show()

# %% [markdown]
# ## Why not report the winner's score?
#
# Every score is partly luck, and the best of the grid's 110 is likely to be among the luckiest. To
# see the luck alone, toss a coin for each label. Nothing can then beat 50% on fresh points. Yet the
# search nearly always finds a setting that seems to.


# %%
def coin_tosses(n):
    return Dataset(rng.normal(size=(n, 5)), rng.permutation(np.resize([-1, 1], n)))


claimed = []
true = []
for _ in range(12):
    train = coin_tosses(50)
    fresh = coin_tosses(2000)
    search = tune(train)
    claimed.append(100 * search.score)
    winner = fit_model(train, **search.best)
    true.append(100 * np.mean(winner.predict(fresh.X) == fresh.y))
print(f"The winners claim {np.mean(claimed):.0f}%, and get {np.mean(true):.0f}% of fresh points.")
assert np.mean(claimed) > 55 and abs(np.mean(true) - 50) < 2

fig, ax = plt.subplots(layout="constrained")
ax.plot([0, 1], [claimed, true], "-o", color=BLUE, alpha=0.6)
ax.axhline(50, color=GREY, ls="--", label="guessing")
ax.set_xticks([0, 1], ["the winner's own score", "on fresh points"])
ax.set(xlim=(-0.3, 1.3), ylabel="accuracy (%)", title="Twelve searches on random labels")
ax.legend()
plt.show()

# %% [markdown]
# Choosing by the test set is the same mistake, with nothing left to reveal it. If there are too few
# points to lock any away, use *nested* cross-validation: hold out each fold in turn as the test
# set, and run the whole search on the others.
#
# **Try it.** `svmscratch train DATA -o my.svm --tune` [searches on a file of your
# own](../docs/tuning.md). With `svmscratch play` running, cure [this overfitted
# boundary](http://127.0.0.1:8642/#preset=moons&gamma=10&C=1000).
#
# ## Problems
#
# **1.** A hundred settings each guess at random, independently, on 100 validation points. The best
# of 100 such scores is about 2.5 standard errors above their mean. What accuracy will the winner
# claim?
#
# <details><summary>Answer</summary>
#
# The standard error is $\sqrt{0.25 / 100}$, or 5%. So it claims about 62%, and is worth 50%.
#
# </details>
#
# **2.** You multiply every feature by 10. Which $C$ and $\gamma$ give the same classifier as
# before, with the RBF kernel? And which $C$ with the linear kernel, $a \cdot c$?
#
# <details><summary>Answer</summary>
#
# With RBF, $\gamma / 100$ restores $K$, so $C$ stays. With the linear kernel $w$ becomes $w / 10$
# and $\|w\|^2$ falls a hundredfold, so the slack must cost $C / 100$ to keep the balance.
#
# </details>
#
# **3.** A friend keeps the 10 of 5,000 features that agree best with the labels, and then
# cross-validates an SVM on those. What is wrong?
#
# <details><summary>Answer</summary>
#
# The held-out labels helped to choose the features, so those rows are no longer fresh, and even
# random labels would score well. Like scaling, the choice belongs inside each fold.
#
# </details>
#
# **Next:** [Rare classes, many classes and probabilities](07b_classes_and_probabilities.py).
