"""What the package raises and warns. Every message names the cause and the way out.

A message keeps each setting that it names as an `Option`. Python shows that as a keyword, such as
`max_iter=9`, and the command line shows it as a flag (see `cli/flags.py`).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Option:
    """A setting that a message names: its Python keyword, and perhaps a value to give it.

    Without a value it reads as `label=`, so that it cannot be mistaken for an ordinary word.
    """

    name: str
    value: object = None

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.name}="
        return f"{self.name}={self.value!r}"


@dataclass(frozen=True)
class Phrase:
    """Words that the command line replaces with its own, which it looks up by `name`.

    This is for advice that an Option cannot give, such as a flag that is not a keyword of the
    function that was called. `python` is what everyone else reads.
    """

    name: str
    python: str | Option

    def __str__(self) -> str:
        return str(self.python)


Part = str | Option | Phrase


class Message(str):
    """Text that keeps the options it names as data, so that the command line can show its flags.

    As a string it uses Python's keywords. An f-string or `+` gives a plain string, so build a
    longer message by passing the shorter one as a part, or with `Message(" ").join(messages)`.
    """

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> Message:
        flat: list[Part] = []
        for part in parts:
            if isinstance(part, Message):
                flat.extend(part.parts)
            else:
                flat.append(part)
        message = super().__new__(cls, "".join(map(str, flat)))
        message.parts = tuple(flat)
        return message

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """It is pickled as a plain string, so that no stored file depends on this class."""
        return str, (str(self),)

    def join(self, items: Iterable[Part], /) -> Message:
        """The items with this text between them, as `str.join` gives, but keeping their options."""
        parts: list[Part] = []
        for item in items:
            parts += [self, item]
        return Message(*parts[1:])

    @property
    def options(self) -> tuple[Option, ...]:
        """The keywords that the text names, in order."""
        found: list[Option] = []
        for part in self.parts:
            if isinstance(part, Option):
                found.append(part)
            elif isinstance(part, Phrase):
                found.extend(Message(part.python).options)
        return tuple(found)

    def spelled(
        self, spell: Callable[[Option], str], phrases: Mapping[str, str] | None = None
    ) -> str:
        """The text, with each Option as `spell` writes it, and each Phrase as `phrases` has it."""
        pieces = []
        for part in self.parts:
            if isinstance(part, Option):
                pieces.append(spell(part))
            elif isinstance(part, Phrase) and phrases is not None:
                pieces.append(phrases[part.name])
            else:
                pieces.append(str(part))
        return "".join(pieces)


class InputError(ValueError):
    """The input cannot be used as it is. It is a ValueError.

    Parameters
    ----------
    parts : str or Option
        The pieces of the message. `options` gives those that are settings, each with a `name`.
    remedy : dict, optional
        Keywords that get past this error. Where the message offers a choice, it is the likeliest.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> try:
    ...     Problem([[0], [1]], [0, 1], C=-1)
    ... except InputError as error:
    ...     print(error)
    C must be positive (inf for a hard margin), not -1.
    """

    def __init__(self, *parts: Part, remedy: Mapping[str, Any] | None = None) -> None:
        self.message = Message(*parts)
        self.remedy = dict(remedy or {})
        super().__init__(self.message)

    @property
    def options(self) -> tuple[Option, ...]:
        """The settings that the message names."""
        return Message(self.message).options


class TooLargeError(InputError):
    """The input is past a documented limit, and was refused before the memory was taken."""


class IndefiniteKernelError(InputError):
    """The kernel matrix is not positive semidefinite, and the request needs it to be."""


class NotSeparableError(InputError):
    """No hard margin exists, or none that is wide enough for float64. `proved` says which.

    Parameters
    ----------
    message : str
        Which rows cannot all be right, and the way out.
    certificate : array of shape (n,)
        One weight u_i >= 0 per row, summing to 1, with sum(u_i y_i x_i) = 0 to rounding (in the
        kernel's feature space), and sum(u_i y_i) = 0 if there is an intercept. Under those
        weights the margins of any classifier average 0, so they cannot all be 1 or more. A
        MulticlassProblem's has a column for each class, and weighs the margins against those.
    proved : bool
        Whether those sums were shown to be exactly 0, with each number of the data read as its
        shortest decimal. If not, there may be a margin that is too thin for float64.
    exact : list of Fraction, optional
        If it is proved, the weights for which they are 0. `certificate` is these, rounded.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> try:
    ...     solve(Problem([[0], [1], [2]], [1, -1, 1]))
    ... except NotSeparableError as error:
    ...     print(error.certificate, error.proved, *error.exact)
    [0.25 0.5  0.25] True 1/4 1/2 1/4
    """

    def __init__(
        self, message: str, certificate: Any = None, proved: bool = False, exact: Any = None
    ) -> None:
        super().__init__(message)
        self.certificate = certificate
        self.proved = proved
        self.exact = exact


class NoTubeError(InputError):
    """No function is within epsilon of every target, or none that float64 can hold.

    `certificate` weighs the rows that show it, and `proved` says whether it does so exactly.
    """

    def __init__(self, message: str, certificate: Any = None, proved: bool = False) -> None:
        super().__init__(message)
        self.certificate = certificate
        self.proved = proved


class ConvergenceWarning(UserWarning):
    """The answer is the best found, but it does not meet the KKT conditions as asked.

    Examples
    --------
    >>> import warnings
    >>> from svmscratch import Problem, solve
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", ConvergenceWarning)
    ...     solution = solve(Problem([[0], [1], [3]], [1, -1, 1], C=9), "smo", max_iter=1)
    >>> print(len(caught), solution.status)
    1 iteration-limit
    """
