"""The Dataset: points and labels with their names, and ways to select from them or scale them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, as_matrix
from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import Key, Numbered, as_list, did_you_mean, find_columns, normalised
from svmscratch.data.scaling import Scaling
from svmscratch.data.schema import Schema
from svmscratch.errors import InputError
from svmscratch.problem import as_labels

# With more features than this, the default names are made only when they are asked for.
MOST_STORED_NAMES = 100_000
REST = "rest"  # Among the classes to keep, this stands for all the others as one class.


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A row of X and a label in y for each point. Every method returns a new Dataset.

    Parameters
    ----------
    X : array or sparse matrix
        The points.
    y : array or None
        The labels, or None for an unlabelled file.
    name : str
        What reports call the data.
    feature_names : sequence of str
        x0, x1, and so on if not given.
    label_name : str or None
        What reports call the label.
    image_shape : tuple of int or None
        Set when each row is a whole picture.
    notes : tuple of str
        Sentences that say how the data was read and changed.
    class_names : dict
        The name of each label that is a code.
    scaling : Scaling or None
        What standardising did to the original columns.
    schema : Schema or None
        The columns of the file that the features were made from.
    zero_based : bool
        Whether a LIBSVM file's indices started at 0.
    warnings : tuple of str
        Sentences about doubts in the reading, such as a column that may be an id.
    missing : sparse matrix of bool, or None
        If missing values are imputed, which entries of X were. A model then imputes too.
    groups : array or None
        A value for each row, such as its patient. Rows with the same value share a fold.
    pooled : tuple of str
        The classes that `select` pooled as "rest".
    markers : tuple of str
        The values, such as -999, that were read as missing besides the usual ones.

    Examples
    --------
    >>> data = Dataset([[0, 5], [1, 6], [2, 7]], ["a", "b", "c"])
    >>> data.select(classes=["a", "c"], columns=["x1"]).X.ravel()
    array([5., 7.])
    """

    X: Matrix
    y: Any
    name: str = "data"
    feature_names: Sequence[str] = ()
    label_name: str | None = "label"
    image_shape: tuple[int, int] | None = None
    notes: tuple[str, ...] = ()
    class_names: Mapping[Any, str] = field(default_factory=dict)
    scaling: Scaling | None = None
    schema: Schema | None = None
    zero_based: bool = False
    warnings: tuple[str, ...] = ()
    missing: Matrix | None = None
    groups: Any = None
    pooled: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        X = as_matrix(self.X, copy=False)
        names = self.feature_names if len(self.feature_names) else Numbered(X.shape[1])
        if not isinstance(names, Numbered) or len(names) <= MOST_STORED_NAMES:
            names = tuple(names)
        if len(names) != X.shape[1]:
            raise InputError(
                f"There are {len(names)} feature_names for {X.shape[1]} columns. Give one each."
            )
        if self.missing is not None and self.missing.shape != X.shape:
            raise InputError(f"missing must have the shape of X, {X.shape}. Cut them alike.")
        object.__setattr__(self, "X", X)
        object.__setattr__(self, "feature_names", names)
        if self.y is not None:
            object.__setattr__(self, "y", as_labels(self.y, X.shape[0]))
        if self.groups is not None:
            if np.shape(self.groups) != X.shape[:1]:
                raise InputError(f"groups must have a value for each of the {X.shape[0]:,} rows.")
            object.__setattr__(self, "groups", np.asarray(self.groups).astype(str))

    @property
    def classes(self) -> Array:
        """The distinct labels, sorted."""
        return np.array([]) if self.y is None else np.unique(self.y)

    @property
    def observed(self) -> Matrix:
        """X as it was read, with NaN for each value that was imputed."""
        if self.missing is None:
            return self.X
        # `missing` is sparse, so the product is NaN where it has an entry and 0 elsewhere.
        nans = self.missing.astype(np.float64) * np.nan
        return self.X + nans

    @property
    def is_indicator(self) -> Array:
        """For each feature, whether it is the 0/1 feature of a category."""
        if self.schema is None:
            return np.zeros(self.X.shape[1], dtype=bool)
        return self.schema.is_indicator

    def label_text(self, label: Any) -> str:
        """A label as a reader knows it: 'setosa' for iris's 0."""
        return self.class_names.get(label, str(label))

    def select(
        self, *, classes: Iterable[Any] | None = None, columns: Iterable[Key] | None = None
    ) -> Self:
        """Keep some classes (by label or name) and some columns (by name, or position from 0).

        Unless a class has that name, "rest" stands for all the others, pooled as one class.
        """
        data = self
        if classes is not None:
            data = data._with_classes(as_list(classes, "classes"))
        if columns is not None:
            data = data._with_columns(columns)
        return data

    def take(self, rows: Array) -> Self:
        """Keep the rows at those positions."""
        y = None if self.y is None else self.y[rows]
        missing = None if self.missing is None else self.missing[rows]
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, X=self.X[rows], y=y, missing=missing, groups=groups)

    def standardised(self) -> Self:
        """Give each column mean 0 and standard deviation 1. A constant column becomes 0."""
        scaling = Scaling.fit(self.X)
        X = scaling.apply(self.X)
        old = self.scaling
        if old is not None:  # Compose the two, so that the result maps from the original columns.
            scaling = Scaling(old.mean + old.scale * scaling.mean, old.scale * scaling.scale)
        note = "Standardised each column to mean 0 and standard deviation 1."
        return replace(self, X=X, scaling=scaling, notes=(*self.notes, note))

    def with_constant_feature(self) -> Self:
        """Add a last column of ones. Its weight acts as an intercept, but counts towards |w|."""
        ones = np.ones((self.X.shape[0], 1))
        stack: Any = sparse.hstack if sparse.issparse(self.X) else np.hstack
        name = "constant"
        while name in self.feature_names:
            name += "'"
        numbered = isinstance(self.feature_names, Numbered)
        missing = self.missing
        if missing is not None:
            missing = sparse.hstack([missing, sparse.csr_array(ones.shape, dtype=bool)], "csr")
        scaling = self.scaling
        if scaling is not None:
            scaling = Scaling(np.append(scaling.mean, 0.0), np.append(scaling.scale, 1.0))
        return replace(
            self,
            X=stack([self.X, ones]),
            feature_names=() if numbered else (*self.feature_names, name),
            image_shape=None,
            missing=missing,
            schema=None,
            scaling=scaling,
            notes=(*self.notes, "Added a constant feature, equal to 1 in every row."),
        )

    def __repr__(self) -> str:
        labels = "unlabelled" if self.y is None else f"{len(self.classes)} classes"
        return f"Dataset({self.name!r}, {self.X.shape[0]} x {self.X.shape[1]}, {labels})"

    def _with_classes(self, keys: list[Any]) -> Self:
        if self.y is None:
            raise InputError(f"{self.name} has no labels, so no classes can be picked from it.")
        names = [self.label_text(label) for label in self.classes.tolist()]
        pools = REST in map(normalised, keys) and REST not in map(normalised, names)
        labels = [self.find_class(key) for key in keys if not (pools and normalised(key) == REST)]
        texts = [self.label_text(label) for label in labels]
        if len(set(labels)) < len(labels):
            raise InputError(f"A class is picked twice ({listing(texts)}). Pick different ones.")
        if pools:
            return self._with_rest(names, picked=texts)
        keep = np.flatnonzero(np.isin(self.y, labels))
        if len(keep) == len(self.y):
            return self
        note = (
            f"Kept the {len(keep):,} of {len(self.y):,} rows in these classes: {listing(texts)}. "
            "Row numbers count the kept rows."
        )
        return replace(self.take(keep), notes=(*self.notes, note))

    def _with_rest(self, names: list[str], picked: list[str]) -> Self:
        """The data with the classes' names as its labels, and REST for those not picked."""
        pooled = tuple(name for name in names if name not in picked)
        if not pooled:
            raise InputError(f"Every class is picked, so none is left for '{REST}'. Leave it out.")
        new_names = np.array([name if name in picked else REST for name in names])
        y = new_names[np.searchsorted(self.classes, self.y)]
        note = f"Pooled these classes as '{REST}': {listing(pooled)}."
        return replace(self, y=y, class_names={}, pooled=pooled, notes=(*self.notes, note))

    def find_class(self, key: Any) -> Any:
        """The label that a key stands for: the label itself, its name, or its number as text."""
        labels = self.classes.tolist()
        for label in labels:
            if label == key:
                return label
        for label in labels:
            if normalised(key) in (normalised(label), normalised(self.label_text(label))):
                return label
        for label in labels:
            if _number(key) == label:
                return label
        names = [self.label_text(label) for label in labels]
        shown = [
            f"{label} ({name})" if label in self.class_names else label
            for label, name in zip(labels, names, strict=True)
        ]
        raise InputError(
            f"{self.name} has no class {quoted(key)}.{did_you_mean(key, names)} "
            f"Pick from: {listing(shown)}."
        )

    def _with_columns(self, keys: Iterable[Key]) -> Self:
        keep = find_columns(keys, self.feature_names)
        scaling = self.scaling
        if scaling is not None:
            scaling = Scaling(scaling.mean[keep], scaling.scale[keep])
        return replace(
            self,
            X=self.X[:, keep],
            missing=None if self.missing is None else self.missing[:, keep],
            feature_names=tuple(self.feature_names[j] for j in keep),
            image_shape=self.image_shape if keep == list(range(self.X.shape[1])) else None,
            schema=None,
            scaling=scaling,
        )


def _number(key: Any) -> float | None:
    try:
        return float(key)
    except (TypeError, ValueError):
        return None
