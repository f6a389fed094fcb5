"""Check an SVM's certificate: `python checker.py FILE`. It needs the standard library alone.

It exits 0 if the certificate holds, 1 if it does not, and 2 if the file is not a certificate.

A certificate has a problem, an `answer` in decimals, and an `optimum` in fractions. Nothing in it
is trusted, and nothing is solved here. Each of the five SVMs has a dual of one form:

    maximise    sum(level alpha) - |w|^2 / 2,   where w = sum(sign alpha phi(x))
    subject to  0 <= alpha <= bound,   and in each group a fixed sum(sign alpha)

`check_optimum` shows that the optimum is one, and `errors` that the answer is near it. All the
arithmetic is exact except exp, whose rounding is bounded.
"""

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from operator import mul
from statistics import median_low
from typing import Any, NamedTuple

LIMIT = Fraction(1, 10**6)  # An answer is proved if each of its errors is below this.
NEGLIGIBLE = Fraction(1, 10**7)  # A sum below this share of its terms is measured by the terms.
PLACES = 60  # The RBF kernel's values are right to this many decimal places.
ZERO, ONE = Fraction(0), Fraction(1)

MOST_BYTES = 100_000_000
MOST_ROWS = 10_000
MOST_VALUES = 2_000_000  # This many may be in X, and this many values of the kernel be needed.
MOST_PRODUCTS = 500_000_000  # Those values of the kernel may take this many multiplications.
MOST_DIGITS = 20_000  # A fraction may have this many, and past 1,000 rows fewer in proportion.

KEYS = "format version model kernel X y weights answer alpha b w optimum alpha multipliers"
SETTINGS = {
    "C-SVC": {"C", "intercept"},
    "nu-SVC": {"nu"},
    "epsilon-SVR": {"C", "epsilon", "intercept"},
    "nu-SVR": {"C", "nu"},
    "one-class": {"nu"},
}
SHAPES = {"linear": set(), "polynomial": {"gamma", "coef0", "degree"}, "rbf": {"gamma"}}


class NotACertificate(Exception):
    """The file is something else, or it is past a limit."""


class Refuted(Exception):
    """The file is a certificate, and what it claims does not follow from it."""


def expect(condition: object, what: str) -> None:
    if not condition:
        raise NotACertificate(what)


def decimal(value: Any) -> Fraction:
    """A number exactly as it is written, so that 0.1 is 1/10."""
    expect(type(value) in (int, float, Decimal), "something else stands in place of a number")
    expect(len(str(value)) <= 40, "a number has more than 40 characters")
    written = Decimal(str(value))
    expect(written.is_finite() and abs(written.adjusted()) <= 324, "a number is out of range")
    return Fraction(written)


def fraction(text: str, most: int) -> Fraction:
    """A string such as "-2/3". Decimal reads longer integers than int will."""
    match = re.fullmatch(f"(-?[0-9]{{1,{most}}})/([0-9]{{1,{most}}})", text)
    if match is None:
        raise NotACertificate(f"a fraction is malformed, or has more than {most:,} digits")
    return Fraction(int(Decimal(match[1])), int(Decimal(match[2])))


def sized(values: Any, length: int) -> Any:
    expect(isinstance(values, list) and len(values) == length, "a list has the wrong length")
    return values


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
    """The square root, rounded up."""
    scaled = math.isqrt((x.numerator * x.denominator) << 128) + 1
    return Fraction(scaled, x.denominator << 64) if x else x


class Kernel:
    """k(x_i, x_j), which is positive semidefinite. X is kept as integers over `self.scale`."""

    def __init__(self, shape: dict[str, Any], X: list[list[Any]]) -> None:
        self.name = shape["name"]
        expect(set(shape) == {"name"} | SHAPES[self.name], "the kernel has the wrong settings")
        distinct = list({x for row in X for x in sized(row, len(X[0]))})
        whole, self.scale = integers([decimal(x) for x in distinct])
        table = dict(zip(distinct, whole, strict=True))
        self.X = [[table[x] for x in row] for row in X]
        self.squares = [dot(x, x) for x in self.X]

        gamma = decimal(shape.get("gamma", 1)) / self.scale**2
        (self.gamma, self.coef0), self.below = integers([gamma, decimal(shape.get("coef0", 0))])
        self.degree, below = decimal(shape.get("degree", 1)).as_integer_ratio()
        expect(below == 1, "the degree is not a whole number")
        expect(min(self.gamma, self.coef0, self.degree) >= 0, "the kernel may be indefinite")
        largest = self.gamma * max(self.squares) + self.coef0 + self.below + 1
        expect(self.degree <= 2000 / math.log10(largest), "the kernel's values pass 2,000 digits")
        self.denominator = 10**PLACES if self.name == "rbf" else self.below**self.degree
        self.rounding = Fraction(1, 10**PLACES) if self.name == "rbf" else ZERO

    def value(self, i: int, j: int, product: int) -> int:
        """k(x_i, x_j) times `self.denominator`, from the inner product of those rows."""
        if self.name != "rbf":
            return (self.gamma * product + self.coef0) ** self.degree
        # Each step is correctly rounded, with ten digits to spare. Only the last one matters.
        context = Context(prec=PLACES + 10)
        distance = self.squares[i] + self.squares[j] - 2 * product
        exponent = context.divide(-self.gamma * distance, self.below)
        return round(context.scaleb(context.exp(exponent), PLACES))

    def weights(self, beta: Sequence[Fraction]) -> list[Fraction]:
        """w = sum(beta_j x_j), for the linear kernel."""
        whole, common = integers([b for b in beta if b])
        rows = [x for x, b in zip(self.X, beta, strict=True) if b]
        columns = range(len(self.X[0]))
        return [Fraction(dot(whole, (x[k] for x in rows)), common * self.scale) for k in columns]

    def scores(self, w: Sequence[Fraction]) -> list[Fraction]:
        """w.x_i for each row, for the linear kernel."""
        whole, common = integers(w)
        return [Fraction(dot(whole, x), common * self.scale) for x in self.X]

    def sums(self, beta: Sequence[Fraction]) -> list[Fraction]:
        """sum(beta_j k(x_i, x_j)) for each row i, to within `self.rounding` * sum|beta|."""
        if self.name == "linear":
            return self.scores(self.weights(beta))
        used = [j for j, b in enumerate(beta) if b]
        self.afford(len(used))
        whole, common = integers([beta[j] for j in used])
        rows = ([self.value(i, j, dot(x, self.X[j])) for j in used] for i, x in enumerate(self.X))
        return [Fraction(dot(whole, row), common * self.denominator) for row in rows]

    def afford(self, support: int) -> None:
        most = min(MOST_VALUES, MOST_PRODUCTS // len(self.X[0])) // len(self.X)
        expect(support <= most, f"this kernel and X allow {most:,} support vectors at the most")


class Variable(NamedTuple):
    """One alpha. It is the multiplier of the constraint sign * f(x_row) >= level."""

    row: int
    sign: int
    level: Fraction
    bound: Fraction | None  # A hard margin has none.
    group: int


class Dual:
    """The certificate's problem, in the form above."""

    def __init__(self, certificate: dict[str, Any], kernel_type: type[Kernel] = Kernel) -> None:
        model, X = certificate["model"], certificate["X"]
        self.name = model["name"]
        expect(set(model) == {"name"} | SETTINGS[self.name], "the model has the wrong settings")
        expect(len(X) <= MOST_ROWS, f"X has more than {MOST_ROWS:,} rows")
        expect(0 < len(X) * len(X[0]) <= MOST_VALUES, f"X must have 1 to {MOST_VALUES:,} values")
        self.kernel = kernel_type(certificate["kernel"], X)
        self.most_digits = MOST_DIGITS * 1000 // max(len(X), 1000)

        hard = "nu" not in model and model["C"] == "inf"
        C = ONE if hard else decimal(model.get("C", 1))
        nu = fraction(model.get("nu", "1/1"), 700)
        epsilon = decimal(model.get("epsilon", 0))
        intercept = model.get("intercept", True)
        weights = [decimal(weight) for weight in sized(certificate["weights"], len(X))]
        expect(C > 0 and 0 < nu <= 1 and epsilon >= 0, "C, nu or epsilon is out of range")
        expect(min(weights) >= 0 and any(weights), "a weight is negative, or all are 0")
        expect(isinstance(intercept, bool), "the intercept is not true or false")
        bounds = [None if hard and weight else C * weight for weight in weights]
        total = nu * C * sum(weights)

        # Each constraint is a row, a sign and a level. In regression a row has two.
        if self.name == "one-class":
            expect(certificate["y"] is None, "a one-class SVM has no y")
            constraints = [(i, 1, ZERO) for i in range(len(X))]
        else:
            self.y = [decimal(label) for label in sized(certificate["y"], len(X))]
        if self.name.endswith("SVC"):
            expect(set(self.y) <= {-1, 1}, "a label is not -1 or 1")
            level = Fraction(1 if self.name == "C-SVC" else 0)
            constraints = [(i, int(y), level) for i, y in enumerate(self.y)]
        if self.name.endswith("SVR"):
            constraints = [(i, s, s * y - epsilon) for s in (1, -1) for i, y in enumerate(self.y)]

        # A nu model has a group for each sign. Any other has one group, if it has an intercept.
        # nu-SVR's epsilon is left free to be negative, which gains nothing while nu <= 1.
        by_sign = self.name.startswith("nu")
        if by_sign:
            self.totals = [total / 2, -total / 2]
        elif self.name == "one-class":
            self.totals = [total]
        else:
            self.totals = [ZERO] if intercept else []
        self.variables = [
            Variable(i, sign, level, bounds[i], 1 if by_sign and sign < 0 else 0)
            for i, sign, level in constraints
        ]

    def beta(self, alpha: Sequence[Fraction]) -> list[Fraction]:
        """Each row's coefficient in w."""
        beta = [ZERO] * len(self.kernel.X)
        for v, a in zip(self.variables, alpha, strict=True):
            beta[v.row] += v.sign * a
        return beta


class Optimum(NamedTuple):
    """A point of the dual that has passed `check_optimum`."""

    alpha: list[Fraction]
    margin: Fraction  # It is rho in nu-SVC, whose answers are divided by it, and otherwise 1.
    b: Fraction  # the mean of the groups' multipliers
    width: Fraction  # half of their difference, which is rho in nu-SVC and -epsilon in nu-SVR
    scores: list[Fraction]  # w.phi(x) for each row
    shortfalls: list[Fraction]  # how far each constraint is from being met
    radius: Fraction  # An exact optimum has its w, b and f within this. Only RBF needs any.


def check_optimum(dual: Dual, claimed: dict[str, Any]) -> Optimum:
    """Show that alpha is feasible and bound the duality gap, which is 0 only at an optimum."""
    most = dual.most_digits
    alpha = [fraction(text, most) for text in sized(claimed["alpha"], len(dual.variables))]
    multipliers = [fraction(text, most) for text in sized(claimed["multipliers"], len(dual.totals))]
    expect(math.log10(integers(alpha)[1]) <= most, f"the denominator has over {most:,} digits")
    pairs = list(zip(dual.variables, alpha, strict=True))
    for v, a in pairs:
        if a < 0 or (v.bound is not None and a > v.bound):
            raise Refuted(f"the optimum's alpha is outside its bounds at row {v.row}")
    for group, total in enumerate(dual.totals):
        if sum(v.sign * a for v, a in pairs if v.group == group) != total:
            raise Refuted("the optimum's alphas do not have the sum that they must")

    scores = dual.kernel.sums(dual.beta(alpha))
    rounding = dual.kernel.rounding * sum(alpha)
    multipliers = multipliers or [ZERO]
    shortfalls = [v.level - v.sign * (scores[v.row] + multipliers[v.group]) for v, _ in pairs]
    gap = worst = ZERO
    for (v, a), shortfall in zip(pairs, shortfalls, strict=True):
        # Complementary slackness: a shortfall needs alpha = bound, and an excess needs alpha = 0.
        short = max(rounding + shortfall, ZERO) if a != v.bound else ZERO
        excess = max(rounding - shortfall, ZERO) if a != 0 else ZERO
        if (short and v.bound is None) or ((short or excess) and not rounding):
            raise Refuted(f"the optimum breaks the KKT conditions at row {v.row}")
        gap += a * excess + (0 if v.bound is None else (v.bound - a) * short)
        worst = max(worst, short, excess)

    # The gap bounds |w - w*|^2 / 2, and so each score's error, since |phi(x)| = 1 for RBF. Given
    # w, the best multipliers are weighted quantiles of the residuals, sign * level - score. Ours
    # are such if each residual moves by `worst`, and a quantile moves no further than its data.
    radius = 2 * root(2 * gap) + worst + rounding
    b = (multipliers[-1] + multipliers[0]) / 2
    width = (multipliers[-1] - multipliers[0]) / 2
    if dual.name == "nu-SVC" and width <= 2 * radius:
        raise Refuted("the optimum is not shown to have a margin")
    margin = width if dual.name == "nu-SVC" else ONE
    return Optimum(alpha, margin, b, width, scores, shortfalls, radius)


def sizes(dual: Dual, best: Optimum) -> dict[str, Fraction]:
    """What errors are divided by. They are the optimum's own sizes, unless those nearly vanish."""
    kernel, beta = dual.kernel, dual.beta(best.alpha)
    rows = {v.row for v in dual.variables if v.bound != 0}
    support = [i for i in rows if beta[i]] or rows
    diagonal = max(kernel.value(i, i, kernel.squares[i]) for i in support)
    longest = Fraction(diagonal, kernel.denominator) or ONE  # It is the largest |phi(x)|^2.
    largest = max(map(abs, beta))
    total = sum(map(abs, beta), ZERO)

    # The unit is a change in f that is large: the margin, or the targets' usual spread.
    unit = total * longest if dual.name == "one-class" else best.margin
    if dual.name.endswith("SVR"):
        middle = median_low(dual.y[i] for i in rows)
        spreads = [abs(dual.y[i] - middle) for i in rows if dual.y[i] != middle]
        unit = median_low(spreads or [abs(middle) or ONE])
        # Every alpha is 0 if f is flat. One would be large if it reached a limit, or moved f.
        limits = [unit / longest, *dual.totals[:1], *(v.bound for v in dual.variables)]
        largest = max(largest, min(limit for limit in limits if limit))

    # Where the terms of f cancel, as at w = 0, a small share of them stands in for its size.
    tiny = NEGLIGIBLE * max(total, largest) * longest
    squared_norm = dot(beta, best.scores)
    f = max(abs(best.scores[i] + best.b) for i in rows)
    return {
        "unit": unit,
        "f": max(f, min(unit, tiny)),
        "w": root(max(squared_norm, min(unit, tiny) ** 2 / longest)),
        "w from alpha": root(max(squared_norm, tiny**2 / longest)),
        "alpha": largest,
        "sum": max(total, largest),
        # This one divides nothing. It is 1 if that share stood in, so that a report can say so.
        "cancelled": Fraction(min(f**2, squared_norm * longest) < min(unit, tiny) ** 2),
    }


def errors(
    dual: Dual, best: Optimum, size: dict[str, Fraction], answer: dict[str, Any]
) -> dict[str, Fraction]:
    """Upper bounds on how far the answer's w, f and alpha are from an optimum's, relatively."""
    kernel = dual.kernel
    variables = dual.variables
    margin = best.margin
    alpha = [margin * decimal(a) for a in sized(answer["alpha"], len(kernel.X))]
    if dual.name.endswith("SVR"):  # Its answer has alpha - alpha* for each row.
        alpha = [max(v.sign * alpha[v.row], ZERO) for v in variables]
    beta, exact = dual.beta(alpha), dual.beta(best.alpha)
    terms = sum(map(abs, beta + exact))

    def distance(squared_norm: Fraction, scores: list[Fraction]) -> Fraction:
        """|w - w*|, for a w with that squared norm and those scores."""
        square = squared_norm - 2 * dot(exact, scores) + dot(exact, best.scores)
        return root(square + kernel.rounding * terms**2) + best.radius

    # w is sum(sign alpha phi(x)). A linear answer states its own w too, and that one gives its f.
    scores = kernel.sums(beta)
    found = {"w from alpha": distance(dot(beta, scores), scores) / size["w from alpha"]}
    expect((answer["w"] is None) == (kernel.name != "linear"), "only a linear answer has a w")
    if kernel.name == "linear":
        w = [margin * decimal(entry) for entry in sized(answer["w"], len(kernel.X[0]))]
        scores = kernel.scores(w)
        found["w"] = distance(dot(w, w), scores) / size["w"]

    # Near the margin, f is measured by the unit. On the margin, alpha need not be unique.
    found["f"] = found["alpha"] = ZERO
    shift = margin * decimal(answer["b"]) - best.b
    doubt = kernel.rounding * terms + best.radius
    for v, a, right, shortfall in zip(variables, alpha, best.alpha, best.shortfalls, strict=True):
        apart = abs(scores[v.row] + shift - best.scores[v.row]) + doubt if v.bound != 0 else ZERO
        found["f"] = max(found["f"], apart / min(size["f"], max(size["unit"], abs(shortfall))))
        misplaced = abs(a - right) * min(ONE, abs(shortfall) / size["unit"])
        outside = max(-a, ZERO if v.bound is None else a - v.bound)
        found["alpha"] = max(found["alpha"], max(misplaced, outside) / size["alpha"])

    # The sums must be right too, except that nu-SVR need not use all of nu if epsilon = 0.
    if dual.totals:
        found["signed sum of alphas"] = abs(sum(beta, ZERO) - sum(dual.totals)) / size["sum"]
    if len(dual.totals) == 2:
        unused = 1 - sum(alpha) / (2 * dual.totals[0])
        found["sum of alphas"] = max(-unused, unused * min(ONE, abs(best.width) / size["unit"]))
    # The true rho is within the radius of ours, and dividing by it stretches f a little more.
    stretch = 8 * best.radius / margin if dual.name == "nu-SVC" else 0
    return {name: error + stretch for name, error in found.items()}


def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    expect(len(dict(pairs)) == len(pairs), "a key is given twice")
    return dict(pairs)


def read(path: str) -> dict[str, Any]:
    with open(path, "rb") as file:
        text = file.read(MOST_BYTES + 1)
    expect(len(text) <= MOST_BYTES, f"it has more than {MOST_BYTES:,} bytes")
    expect(text.count(b",") <= 3 * MOST_VALUES, "it has too many numbers")
    certificate = json.loads(text, parse_float=Decimal, object_pairs_hook=unique)
    expect(certificate["format"] == "svmscratch certificate", "it has another format")
    expect(decimal(certificate["version"]) == 1, "its version is not 1, so get a newer checker")
    keys = [*certificate, *certificate["answer"], *certificate["optimum"]]
    expect(sorted(keys) == sorted(KEYS.split()), "it has too many keys, or too few")
    return certificate


def verify(path: str) -> tuple[int, str]:
    """The exit status for that file, and what to say about it."""
    try:
        certificate = read(path)
        dual = Dual(certificate)
        parts = sorted((certificate["model"] | certificate["kernel"]).items())
        settings = ", ".join(f"{key} = {value}" for key, value in parts if key != "name")
        weighted = "weighted " if set(certificate["weights"]) != {1} else ""
        problem = (
            f"The problem: {dual.name} with the {dual.kernel.name} kernel ({settings}), on the "
            f"{len(dual.kernel.X):,} x {len(dual.kernel.X[0]):,} {weighted}data in the file."
        )
        best = check_optimum(dual, certificate["optimum"])
        found = errors(dual, best, sizes(dual, best), certificate["answer"])
        if max(found.values()) >= LIMIT:
            raise Refuted(f"the answer's {max(found, key=found.__getitem__)} is too far off")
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
