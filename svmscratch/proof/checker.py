"""Check an SVM's certificate: `python checker.py FILE`. It needs the standard library alone.

It exits 0 if the certificate holds, 1 if it does not, and 2 if the file is not a certificate.

A certificate has a problem, an `answer` in decimals, and an `optimum` in fractions. Nothing in it
is trusted, and nothing is solved here. Each of the six SVMs has a dual of one form:

    maximise    sum(level alpha) - |w|^2 / 2,   where w = sum(sign alpha phi(x))
    subject to  0 <= alpha <= bound,   and in each group a fixed sum(sign alpha)

There is one alpha for each of the primal's constraints, sign * f(x) >= level, where
f(x) = w.phi(x) + b. In the usual classifier the sign is y, the level is 1 and the bound is C. All
its alphas form one group, with sum(y alpha) = 0, and the Lagrange multiplier of that sum is b.

Crammer and Singer's multiclass SVM has a w and an f for each class, which are its `outputs`. It has
an alpha for each row and class, with a sign and a level of 1 in the row's own class, and otherwise
a sign of -1 and a level of 0. Each row's alphas are a group, whose multiplier is added to that
row's scores as b would be. It cancels from the lead of one class over another.

`check_optimum` shows that the claimed optimum really is optimal, and it is then called `best`, or
w* in formulas. `errors` then bounds the distance of the answer from it, relative to the sizes that
`error_scales` chooses. All the arithmetic is exact, except for the exp in the RBF kernel, whose
rounding error is bounded and allowed for.
"""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from operator import mul
from statistics import median_low
from typing import Any, NamedTuple

LIMIT = Fraction(1, 10**6)  # An answer is proved if each of its errors is below this.
# An error is usually divided by the size of the true value. But that value is a sum, which can
# cancel to 0. So it is never taken to be less than this share of the size of its terms.
NEGLIGIBLE = Fraction(1, 10**7)
PLACES = 60  # The RBF kernel's values are right to this many decimal places.
ZERO = Fraction(0)
ONE = Fraction(1)

# These limits keep the time and the memory of a check within bounds, whatever the file holds.
# In a multiclass problem, each row of X counts once for each class.
MOST_BYTES = 100_000_000
MOST_ROWS = 10_000
MOST_VALUES = 2_000_000  # the most entries of X, and the most kernel values to compute
MOST_PRODUCTS = 500_000_000  # the most multiplications that those kernel values may take
MOST_DIGITS = 20_000  # the most digits in a fraction; past 1,000 rows, fewer in proportion

# The keys of a certificate, of its `answer`, and of its `optimum`.
KEYS = {"format", "version", "model", "kernel", "X", "y", "weights", "answer", "optimum"}
ANSWER_KEYS = {"alpha", "b", "w"}
OPTIMUM_KEYS = {"alpha", "multipliers"}
# The settings that each model has, and then those that each kernel has.
MODEL_SETTINGS = {
    "C-SVC": {"C", "intercept"},
    "nu-SVC": {"nu"},
    "epsilon-SVR": {"C", "epsilon", "intercept"},
    "nu-SVR": {"C", "nu"},
    "one-class": {"nu"},
    "Crammer-Singer": {"C"},
}
KERNEL_SETTINGS = {"linear": set(), "polynomial": {"gamma", "coef0", "degree"}, "rbf": {"gamma"}}
# A certificate has the first version of the format that had its model, so older checkers take it.
VERSIONS = dict.fromkeys(MODEL_SETTINGS, 1) | {"Crammer-Singer": 2}


class NotACertificate(Exception):
    """The file is something else, or it is past a limit."""


class Refuted(Exception):
    """The file is a certificate, and what it claims does not follow from it."""


def expect(condition: object, what: str) -> None:
    """Refuse the file unless the condition holds. `what` says what is wrong with it."""
    if not condition:
        raise NotACertificate(what)


def decimal(value: Any) -> Fraction:
    """A number exactly as it is written, so that 0.1 is 1/10."""
    expect(type(value) in (int, float, Decimal), "something else stands in place of a number")
    expect(len(str(value)) <= 40, "a number has more than 40 characters")
    written = Decimal(str(value))
    # `adjusted` is the power of ten, and every float64 has one within this range.
    expect(written.is_finite() and abs(written.adjusted()) <= 324, "a number is out of range")
    return Fraction(written)


def fraction(text: str, most: int) -> Fraction:
    """Read a string such as "-2/3", with at most that many digits above and below the line."""
    match = re.fullmatch(f"(-?[0-9]{{1,{most}}})/([0-9]{{1,{most}}})", text)
    if match is None:
        raise NotACertificate(f"a fraction is malformed, or has more than {most:,} digits")
    # Decimal reads longer integers than int will.
    return Fraction(int(Decimal(match[1])), int(Decimal(match[2])))


def list_of_length(values: Any, length: int) -> Any:
    """Those values, which must be a list of that length."""
    expect(isinstance(values, list) and len(values) == length, "a list has the wrong length")
    return values


def table(values: Any, rows: int, columns: int) -> list[list[Fraction]]:
    """The numbers in those values, which must be a list of lists of that shape."""
    lists = [list_of_length(row, columns) for row in list_of_length(values, rows)]
    return [[decimal(entry) for entry in row] for row in lists]


def integers(values: Sequence[Fraction]) -> tuple[list[int], int]:
    """The numerators of those fractions over one denominator, and that denominator."""
    common = 1
    for value in values:
        common = math.lcm(common, value.denominator)
        expect(math.log10(common) <= 2 * MOST_DIGITS, "the denominators have too many digits")
    return [value.numerator * (common // value.denominator) for value in values], common


def dot(a: Iterable[Any], b: Iterable[Any]) -> Any:
    return sum(map(mul, a, b))


def root(x: Fraction) -> Fraction:
    """The square root, rounded up to about 64 bits."""
    if x == 0:
        return x
    # sqrt(p / q) is sqrt(p q) / q. Both are scaled by 2^64 before the root is rounded.
    scaled = math.isqrt((x.numerator * x.denominator) << 128) + 1
    return Fraction(scaled, x.denominator << 64)


class Kernel:
    """k(x_i, x_j) for the rows of X. Any kernel that this accepts is positive semidefinite.

    Integers are much quicker than fractions, so X is kept as integers over `self.scale`, and the
    kernel's values as integers over `self.denominator`. The linear kernel is treated as the
    polynomial with gamma = 1, coef0 = 0 and degree 1.
    """

    def __init__(self, settings: dict[str, Any], X: list[list[Any]]) -> None:
        self.name = settings["name"]
        expected_keys = {"name"} | KERNEL_SETTINGS[self.name]
        expect(set(settings) == expected_keys, "the kernel has the wrong settings")
        distinct = list({x for row in X for x in list_of_length(row, len(X[0]))})
        numerators, self.scale = integers([decimal(x) for x in distinct])
        numerator_of = dict(zip(distinct, numerators, strict=True))
        self.X = [[numerator_of[x] for x in row] for row in X]
        self.squares = [dot(x, x) for x in self.X]  # each row's squared length

        # gamma and coef0 become integers over `self.divisor`. gamma also undoes the scale of X.
        gamma = decimal(settings.get("gamma", 1)) / self.scale**2
        coef0 = decimal(settings.get("coef0", 0))
        (self.gamma, self.coef0), self.divisor = integers([gamma, coef0])
        degree = decimal(settings.get("degree", 1))
        expect(degree.denominator == 1, "the degree is not a whole number")
        self.degree = degree.numerator
        expect(min(self.gamma, self.coef0, self.degree) >= 0, "the kernel may be indefinite")
        # No whole number that is raised to the degree is larger than this.
        largest = self.gamma * max(self.squares) + self.coef0 + self.divisor + 1
        expect(self.degree <= 2000 / math.log10(largest), "the kernel's values pass 2,000 digits")

        # `rounding` bounds the error in each of the kernel's values.
        if self.name == "rbf":
            self.denominator = 10**PLACES
            self.rounding = Fraction(1, 10**PLACES)
        else:
            self.denominator = self.divisor**self.degree
            self.rounding = ZERO

    def value(self, i: int, j: int, product: int) -> int:
        """k(x_i, x_j) times `self.denominator`, from the inner product of those rows."""
        if self.name != "rbf":
            return (self.gamma * product + self.coef0) ** self.degree
        # Decimal rounds each step correctly, here with ten digits to spare. So only the final
        # rounding to a whole number has an error that matters.
        context = Context(prec=PLACES + 10)
        squared_distance = self.squares[i] + self.squares[j] - 2 * product
        exponent = context.divide(-self.gamma * squared_distance, self.divisor)
        return round(context.scaleb(context.exp(exponent), PLACES))

    def weights(self, beta: Sequence[Fraction]) -> list[Fraction]:
        """w = sum(beta_j x_j), for the linear kernel."""
        support = [j for j, coefficient in enumerate(beta) if coefficient]
        numerators, common = integers([beta[j] for j in support])
        w = []
        for column in range(len(self.X[0])):
            total = dot(numerators, (self.X[j][column] for j in support))
            w.append(Fraction(total, common * self.scale))
        return w

    def scores(self, w: Sequence[Fraction]) -> list[Fraction]:
        """w.x_i for each row, for the linear kernel."""
        numerators, common = integers(w)
        return [Fraction(dot(numerators, x), common * self.scale) for x in self.X]

    def sums(self, beta: Sequence[Fraction]) -> list[Fraction]:
        """sum(beta_j k(x_i, x_j)) for each row i, to within `self.rounding` * sum|beta|."""
        if self.name == "linear":
            return self.scores(self.weights(beta))
        support = [j for j, coefficient in enumerate(beta) if coefficient]
        self.check_support_size(len(support))
        numerators, common = integers([beta[j] for j in support])
        sums = []
        for i, x in enumerate(self.X):
            values = [self.value(i, j, dot(x, self.X[j])) for j in support]
            sums.append(Fraction(dot(numerators, values), common * self.denominator))
        return sums

    def check_support_size(self, count: int) -> None:
        """Refuse so many support vectors that their kernel values would take too long."""
        most = min(MOST_VALUES, MOST_PRODUCTS // len(self.X[0])) // len(self.X)
        expect(count <= most, f"this kernel and X allow {most:,} support vectors at the most")


class Variable(NamedTuple):
    """One alpha. It is the multiplier of the constraint sign * f(x_row) >= level."""

    row: int
    sign: int
    level: Fraction
    bound: Fraction | None  # A hard margin has none, and a row of weight 0 has a bound of 0.
    group: int  # which of the dual's fixed sums it is in
    place: int  # where its f(x_row) is, in a list of one output's values after another's


class Dual:
    """The certificate's problem, in the form at the top of this file.

    `variables` has one entry for each alpha, and `totals` has each group's sum(sign alpha).
    """

    def __init__(self, certificate: dict[str, Any], kernel_type: type[Kernel] = Kernel) -> None:
        model = certificate["model"]
        X = certificate["X"]
        self.name = model["name"]
        expected_keys = {"name"} | MODEL_SETTINGS[self.name]
        expect(set(model) == expected_keys, "the model has the wrong settings")
        self.is_regression = self.name.endswith("SVR")
        self.is_multiclass = self.name == "Crammer-Singer"
        self.outputs = len(set(certificate["y"])) if self.is_multiclass else 1
        self.places = self.outputs * len(X)
        counted = ", counted once for each class" if self.is_multiclass else ""
        expect(self.places <= MOST_ROWS, f"X has more than {MOST_ROWS:,} rows{counted}")
        values = self.places * len(X[0])
        expect(0 < values <= MOST_VALUES, f"X must have 1 to {MOST_VALUES:,} values{counted}")
        self.kernel = kernel_type(certificate["kernel"], X)
        self.most_digits = MOST_DIGITS * 1000 // max(self.places, 1000)

        # A setting that the model lacks gets a value that has no effect.
        hard = "nu" not in model and model["C"] == "inf"
        C = ONE if hard else decimal(model.get("C", 1))
        nu = fraction(model.get("nu", "1/1"), 700)  # Any float's decimal fits in 700 digits.
        epsilon = decimal(model.get("epsilon", 0))
        intercept = model.get("intercept", True)
        weights = [decimal(weight) for weight in list_of_length(certificate["weights"], len(X))]
        expect(C > 0 and 0 < nu <= 1 and epsilon >= 0, "C, nu or epsilon is out of range")
        expect(min(weights) >= 0 and any(weights), "a weight is negative, or all are 0")
        expect(isinstance(intercept, bool), "the intercept is not true or false")
        bounds = [None if hard and weight > 0 else C * weight for weight in weights]

        # A nu model has a group for each sign, and a multiclass one for each row. Any other has
        # one group, if it has an intercept.
        # nu-SVR's epsilon is left free to be negative, which gains nothing while nu <= 1.
        by_sign = self.name.startswith("nu")
        total = nu * C * sum(weights)
        if by_sign:
            self.totals = [total / 2, -total / 2]
        elif self.name == "one-class":
            self.totals = [total]
        elif self.is_multiclass:
            self.totals = [ZERO] * len(X)
        elif intercept:
            self.totals = [ZERO]
        else:
            self.totals = []

        if self.name == "one-class":
            expect(certificate["y"] is None, "a one-class SVM has no y")
        else:
            self.y = [decimal(label) for label in list_of_length(certificate["y"], len(X))]
        self.variables = []
        for place, sign, level in self._constraints(epsilon):
            row = place % len(X)
            group = row if self.is_multiclass else int(by_sign and sign < 0)
            self.variables.append(Variable(row, sign, level, bounds[row], group, place))

    def _constraints(self, epsilon: Fraction) -> list[tuple[int, int, Fraction]]:
        """The place, the sign and the level of each constraint sign * f(x_row) >= level.

        With one output, the place is the row.
        """
        if self.is_multiclass:
            classes = range(self.outputs)
            expect(self.kernel.name == "linear", "a multiclass SVM's kernel must be linear")
            expect(set(self.y) == set(classes), "the classes are not numbered 0, 1, 2 and so on")
            expect(len(classes) > 1, "there is only one class")
            is_own = [y == k for k in classes for y in self.y]
            return [(i, 1, ONE) if own else (i, -1, ZERO) for i, own in enumerate(is_own)]
        if self.name == "one-class":
            return [(row, 1, ZERO) for row in range(len(self.kernel.X))]
        if self.is_regression:  # Each row has two, one for each side of the tube.
            above = [(row, 1, y - epsilon) for row, y in enumerate(self.y)]
            below = [(row, -1, -y - epsilon) for row, y in enumerate(self.y)]
            return above + below
        expect(set(self.y) <= {-1, 1}, "a label is not -1 or 1")
        level = ONE if self.name == "C-SVC" else ZERO
        return [(row, int(y), level) for row, y in enumerate(self.y)]

    def beta(self, alpha: Sequence[Fraction]) -> list[Fraction]:
        """Each row's coefficient in each output's w."""
        beta = [ZERO] * self.places
        for v, a in zip(self.variables, alpha, strict=True):
            beta[v.place] += v.sign * a
        return beta

    def by_output(self, values: list[Any]) -> list[list[Any]]:
        """A list of one output's values after another's, cut into a list for each output."""
        length = len(values) // self.outputs
        return [values[k * length : (k + 1) * length] for k in range(self.outputs)]

    def for_each_output(self, function: Callable[[Any], list[Any]], values: list[Any]) -> list[Any]:
        """The function's results for each output's values, one after another."""
        return [entry for part in self.by_output(values) for entry in function(part)]


class Optimum(NamedTuple):
    """A point of the dual that has passed `check_optimum`.

    nu-SVC also optimises the level of its margin, rho, and nu-SVR the half-width of its tube,
    epsilon. So each has two multipliers, one on either side of b.
    """

    alpha: list[Fraction]
    margin: Fraction  # It is rho in nu-SVC, whose answers are divided by it, and otherwise 1.
    b: Fraction  # the mean of the groups' multipliers, or 0 in a multiclass SVM
    width: Fraction  # half of their difference, which is rho in nu-SVC and -epsilon in nu-SVR
    scores: list[Fraction]  # w.phi(x) for each output and row
    shortfalls: list[Fraction]  # level - sign * f for each constraint: above 0 if it is violated
    radius: Fraction  # An exact optimum has its w, b and f within this. It is 0 except for RBF.


def check_optimum(dual: Dual, claimed: dict[str, Any]) -> Optimum:
    """Show that alpha is feasible and bound the duality gap, which is 0 only at an optimum."""
    most = dual.most_digits
    alpha_texts = list_of_length(claimed["alpha"], len(dual.variables))
    alpha = [fraction(text, most) for text in alpha_texts]
    multiplier_texts = list_of_length(claimed["multipliers"], len(dual.totals))
    multipliers = [fraction(text, most) for text in multiplier_texts]
    _, denominator = integers(alpha)
    expect(math.log10(denominator) <= most, f"the denominator has over {most:,} digits")
    check_feasible(dual, alpha)

    if not multipliers:  # With no intercept, b is 0.
        multipliers = [ZERO]
    scores = dual.for_each_output(dual.kernel.sums, dual.beta(alpha))
    score_error = dual.kernel.rounding * sum(alpha)
    shortfalls = []
    for v in dual.variables:
        shortfalls.append(v.level - v.sign * (scores[v.place] + multipliers[v.group]))
    gap, violation = check_slackness(dual, alpha, shortfalls, score_error)

    # The radius bounds the distance from an exact optimum. With an exact kernel each of its terms
    # is 0. With RBF:
    # - The gap is at least |w - w*|^2 / 2, so w is within sqrt(2 gap) of w*. So is each score of
    #   its true value, since |phi(x)| = 1.
    # - Given w, the best multipliers are weighted quantiles of the residuals, sign * level - score.
    #   The claimed ones would be those quantiles if each residual moved by at most `violation`. A
    #   quantile moves no further than its data does, so b is within sqrt(2 gap) + violation.
    # - f is a score plus b, so it has both of those errors, and the rounding of the score too.
    radius = 2 * root(2 * gap) + violation + score_error
    if dual.is_multiclass:  # Its multipliers belong to the rows, and are no part of f.
        multipliers = [ZERO]
    b = (multipliers[-1] + multipliers[0]) / 2
    width = (multipliers[-1] - multipliers[0]) / 2
    if dual.name == "nu-SVC" and width <= 2 * radius:
        raise Refuted("the optimum is not shown to have a margin")
    margin = width if dual.name == "nu-SVC" else ONE
    return Optimum(alpha, margin, b, width, scores, shortfalls, radius)


def check_feasible(dual: Dual, alpha: list[Fraction]) -> None:
    """Each alpha must be within its bounds, and each group must have its sum."""
    sums: dict[int, Fraction] = {}
    for v, a in zip(dual.variables, alpha, strict=True):
        if a < 0 or (v.bound is not None and a > v.bound):
            raise Refuted(f"the optimum's alpha is outside its bounds at row {v.row}")
        sums[v.group] = sums.get(v.group, ZERO) + v.sign * a
    for group, total in enumerate(dual.totals):
        if sums.get(group, ZERO) != total:
            raise Refuted("the optimum's alphas do not have the sum that they must")


def check_slackness(
    dual: Dual, alpha: list[Fraction], shortfalls: list[Fraction], score_error: Fraction
) -> tuple[Fraction, Fraction]:
    """Upper bounds on the duality gap, and on the largest violation of complementary slackness.

    A constraint may fall short only if its alpha is at its bound, and may have room to spare only
    if its alpha is 0. With an exact kernel nothing else is accepted, so both results are 0. With
    RBF each shortfall is known only to within `score_error`, and is taken at its worst.
    """
    gap = ZERO
    violation = ZERO
    for v, a, shortfall in zip(dual.variables, alpha, shortfalls, strict=True):
        short = max(score_error + shortfall, ZERO) if a != v.bound else ZERO
        spare = max(score_error - shortfall, ZERO) if a != 0 else ZERO
        breaks_hard_constraint = short > 0 and v.bound is None
        breaks_exact_condition = max(short, spare) > 0 and score_error == 0
        if breaks_hard_constraint or breaks_exact_condition:
            raise Refuted(f"the optimum breaks the KKT conditions at row {v.row}")
        gap += a * spare
        if v.bound is not None:
            gap += (v.bound - a) * short
        violation = max(violation, short, spare)
    return gap, violation


class Scales(NamedTuple):
    """The sizes that the errors of an answer are divided by, to make them relative."""

    unit: Fraction  # a change in f that counts as large
    f: Fraction  # the largest |f| on the data
    w: Fraction  # |w|, for the w that a linear answer states
    w_from_alpha: Fraction  # |w|, for sum(sign alpha phi(x))
    alpha: Fraction  # the largest alpha
    alpha_sum: Fraction  # the sum of the alphas
    used_floor: bool  # whether f or w is so near 0 that a floor took the place of its size


def error_scales(dual: Dual, best: Optimum) -> Scales:
    """The sizes of the optimum's f, w and alpha, by which the answer's errors are divided.

    Each size has a least value, or floor, so that nothing is divided by 0 or nearly 0.
    """
    kernel = dual.kernel
    beta = dual.beta(best.alpha)
    counted = [v for v in dual.variables if v.bound != 0]  # Rows of weight 0 do not count.
    rows = {v.row for v in counted}
    support = {v.row for v in counted if beta[v.place]}
    # This is the largest k(x, x) = |phi(x)|^2 of a support vector, or of any row if there are none.
    diagonal = max(kernel.value(i, i, kernel.squares[i]) for i in support or rows)
    largest_k = Fraction(diagonal, kernel.denominator) if diagonal else ONE
    largest_alpha = max(map(abs, beta))
    alpha_sum = sum(map(abs, beta), ZERO)

    # Choose the unit of f: the spread of a regression's targets, or a classifier's margin.
    if dual.is_regression:
        unit = typical_spread([dual.y[i] for i in rows])
        # If f is flat, every alpha is 0. An alpha then counts as large if it would move f by one
        # unit, or reach its group's sum or a bound, whichever comes first.
        limits = [unit / largest_k, *dual.totals[:1], *(v.bound for v in dual.variables)]
        alpha_floor = min(limit for limit in limits if limit)  # 0 and None are not limits.
        largest_alpha = max(largest_alpha, alpha_floor)
    elif dual.name == "one-class":
        unit = alpha_sum * largest_k  # It has no margin, so this is the size of the terms of f.
    else:
        unit = best.margin
    alpha_sum = max(alpha_sum, largest_alpha)

    # The terms of f come to at most alpha_sum * largest_k, and they can cancel, as at w = 0. A
    # small share of them is the floor. For f and a stated w, it is never more than one unit.
    floor = NEGLIGIBLE * alpha_sum * largest_k
    capped_floor = min(unit, floor)
    largest_f = max(abs(best.scores[v.place] + best.b) for v in counted)
    squared_norm = dot(beta, best.scores)  # |w|^2
    # |w|^2 * largest_k bounds the square of a score, so a floor on f gives one on |w|.
    return Scales(
        unit=unit,
        f=max(largest_f, capped_floor),
        w=root(max(squared_norm, capped_floor**2 / largest_k)),
        w_from_alpha=root(max(squared_norm, floor**2 / largest_k)),
        alpha=largest_alpha,
        alpha_sum=alpha_sum,
        used_floor=min(largest_f**2, squared_norm * largest_k) < capped_floor**2,
    )


def typical_spread(targets: list[Fraction]) -> Fraction:
    """The median distance from the median, of those targets that are not at it. It is never 0."""
    middle = median_low(targets)
    distances = [abs(target - middle) for target in targets if target != middle]
    if distances:
        return median_low(distances)
    return abs(middle) if middle else ONE


def errors(
    dual: Dual, best: Optimum, scales: Scales, answer: dict[str, Any]
) -> dict[str, Fraction]:
    """Upper bounds on the relative errors in the answer's w, f and alpha, each under its name."""
    kernel = dual.kernel
    alpha = answer_alpha(dual, best, answer)
    beta = dual.beta(alpha)
    best_beta = dual.beta(best.alpha)
    # The kernel's rounding is multiplied by coefficients of the answer and of the optimum.
    coefficients = sum(map(abs, beta)) + sum(map(abs, best_beta))

    def distance_from_best_w(squared_norm: Fraction, scores: list[Fraction]) -> Fraction:
        """|w - w*|, from |w|^2 - 2 w.w* + |w*|^2, for a w with that |w|^2 and those scores."""
        square = squared_norm - 2 * dot(best_beta, scores) + dot(best_beta, best.scores)
        return root(square + kernel.rounding * coefficients**2) + best.radius

    # w is sum(sign alpha phi(x)). A linear answer states its own w too, and that one gives its f.
    found = {}
    scores = dual.for_each_output(kernel.sums, beta)
    found["w from alpha"] = distance_from_best_w(dot(beta, scores), scores) / scales.w_from_alpha
    expect((answer["w"] is None) == (kernel.name != "linear"), "only a linear answer has a w")
    if kernel.name == "linear":
        each_w = answer["w"] if dual.is_multiclass else [answer["w"]]
        stated_w = table(each_w, dual.outputs, len(kernel.X[0]))
        w = [best.margin * entry for row in stated_w for entry in row]
        scores = dual.for_each_output(kernel.scores, w)
        found["w"] = distance_from_best_w(dot(w, w), scores) / scales.w

    b = best.margin * decimal(answer["b"])
    f = [score + b for score in scores]
    found["f"] = f_error(dual, best, scales, f, kernel.rounding * coefficients + best.radius)
    found["alpha"] = alpha_error(dual, best, scales, alpha)
    found |= sum_errors(dual, best, scales, alpha)
    if dual.name != "nu-SVC":
        return found
    # The answer was multiplied by the claimed rho, which may be off by the radius. That changes
    # each relative error by a small multiple of radius / rho.
    return {name: error + 8 * best.radius / best.margin for name, error in found.items()}


def answer_alpha(dual: Dual, best: Optimum, answer: dict[str, Any]) -> list[Fraction]:
    """The answer's alpha in the optimum's scale, with an entry for each variable of the dual."""
    if dual.is_multiclass:  # Its answer has 0 in a row's own class, where the dual has their sum.
        by_class = table(answer["alpha"], len(dual.y), dual.outputs)
        for row, (alphas, y) in enumerate(zip(by_class, dual.y, strict=True)):
            if alphas[int(y)] != 0:
                raise Refuted(f"the answer's alpha is not 0 in the own class of row {row}")
            alphas[int(y)] = sum(alphas, ZERO)
        return [alphas[k] for k in range(dual.outputs) for alphas in by_class]
    stated = list_of_length(answer["alpha"], len(dual.kernel.X))
    by_row = [best.margin * decimal(a) for a in stated]
    if dual.is_regression:  # Its answer has alpha - alpha* for each row, and one of them is 0.
        return [max(v.sign * by_row[v.row], ZERO) for v in dual.variables]
    return by_row


def f_error(
    dual: Dual, best: Optimum, scales: Scales, f: list[Fraction], rounding_error: Fraction
) -> Fraction:
    """The largest relative error in f at any row.

    It is relative to the row's distance from its margin, or to one unit if that is more. So a far
    row with a huge f cannot hide an error near the margin. No scale is above the largest |f|.
    """
    worst = ZERO
    for v, shortfall in zip(dual.variables, best.shortfalls, strict=True):
        if v.bound == 0:  # A row of weight 0 does not count.
            continue
        error = abs(f[v.place] - (best.scores[v.place] + best.b)) + rounding_error
        scale = min(scales.f, max(scales.unit, abs(shortfall)))
        worst = max(worst, error / scale)
    return worst


def alpha_error(dual: Dual, best: Optimum, scales: Scales, alpha: list[Fraction]) -> Fraction:
    """The largest relative error in an alpha that is outside its bounds, or off the margin.

    On the margin alpha need not be unique, so a difference from the optimum's is no error there.
    It counts in proportion to the row's distance from the margin, and in full from one unit on.
    """
    worst = ZERO
    rows = zip(dual.variables, alpha, best.alpha, best.shortfalls, strict=True)
    for v, a, best_a, shortfall in rows:
        off_margin = min(ONE, abs(shortfall) / scales.unit)
        above_bound = ZERO if v.bound is None else a - v.bound
        worst = max(worst, abs(a - best_a) * off_margin, -a, above_bound)
    return worst / scales.alpha


def sum_errors(
    dual: Dual, best: Optimum, scales: Scales, alpha: list[Fraction]
) -> dict[str, Fraction]:
    """The relative errors in the sums of alphas that the dual fixes."""
    found = {}
    if dual.totals:
        signed_sum = sum(dual.beta(alpha), ZERO)
        found["signed sum of alphas"] = abs(signed_sum - sum(dual.totals)) / scales.alpha_sum
    if dual.name.startswith("nu"):
        # A nu model fixes the plain sum too. More than that is always an error. Less is none in
        # a tube of no width, where nu-SVR need not use all of nu, so it counts by the width.
        unused = 1 - sum(alpha) / (2 * dual.totals[0])
        found["sum of alphas"] = max(-unused, unused * min(ONE, abs(best.width) / scales.unit))
    return found


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object. A repeated key is refused, since it could hide the data that is checked."""
    expect(len(dict(pairs)) == len(pairs), "a key is given twice")
    return dict(pairs)


def read(path: str) -> dict[str, Any]:
    """The certificate in that file, with each number exactly as it is written."""
    with open(path, "rb") as file:
        text = file.read(MOST_BYTES + 1)
    expect(len(text) <= MOST_BYTES, f"it has more than {MOST_BYTES:,} bytes")
    expect(text.count(b",") <= 3 * MOST_VALUES, "it has too many numbers")
    certificate = json.loads(text, parse_float=Decimal, object_pairs_hook=without_repeats)
    expect(certificate["format"] == "svmscratch certificate", "it has another format")
    version = decimal(certificate["version"])
    expect(version in VERSIONS.values(), "its version is not 1 or 2, so get a newer checker")
    expect(version == VERSIONS[certificate["model"]["name"]], "its model has another version")
    keys = [set(part) for part in (certificate, certificate["answer"], certificate["optimum"])]
    expect(keys == [KEYS, ANSWER_KEYS, OPTIMUM_KEYS], "it has too many keys, or too few")
    return certificate


def description(certificate: dict[str, Any], dual: Dual) -> str:
    """The problem in one sentence, so that a reader can see what was checked."""
    parts = sorted((certificate["model"] | certificate["kernel"]).items())
    settings = ", ".join(f"{key} = {value}" for key, value in parts if key != "name")
    data = "data" if set(certificate["weights"]) == {1} else "weighted data"
    return (
        f"The problem: {dual.name} with the {dual.kernel.name} kernel ({settings}), on the "
        f"{len(dual.kernel.X):,} x {len(dual.kernel.X[0]):,} {data} in the file."
    )


def verify(path: str) -> tuple[int, str]:
    """The exit status for that file, and what to say about it."""
    try:
        certificate = read(path)
        dual = Dual(certificate)
        problem = description(certificate, dual)
        best = check_optimum(dual, certificate["optimum"])
        found = errors(dual, best, error_scales(dual, best), certificate["answer"])
        worst = max(found, key=found.__getitem__)
        if found[worst] >= LIMIT:
            raise Refuted(f"the answer's {worst} is too far off")
        return 0, f"{problem}\nThe certificate holds: its answer is the optimum, to within 1e-6."
    except Refuted as reason:
        return 1, f"{problem}\nThe certificate does not hold: {reason}."
    except (NotACertificate, OSError) as reason:
        why = str(reason)
    except (json.JSONDecodeError, UnicodeDecodeError) as reason:
        why = f"it is not JSON ({reason})"
    except KeyError as name:
        why = f"{name.args[0]!a:.40} is missing, or is an unknown name"
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        why = "a part of it has the wrong form"
    return 2, f"{path} is not a certificate to check: {why}. `svmscratch prove` writes one."


if __name__ == "__main__":
    status, words = verify(sys.argv[1]) if len(sys.argv) == 2 else (2, "Give one file to check.")
    print(words.encode("ascii", "backslashreplace").decode())
    sys.exit(status)
