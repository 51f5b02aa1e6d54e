"""How a factor's k levels become k - 1 columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Factor, Level, level_label
from islr_py.errors import DataError, did_you_mean, listing

_SCHEMES = ("treatment", "sum", "helmert", "poly", "SAS", "diff")
_MAX_POLYNOMIAL_LEVELS = 95


@dataclass(frozen=True, eq=False)
class Contrast:
    """A coding scheme, or the user's own matrix.

    Treatment coding's baseline is the level at position ``base``, or patsy's ``reference``: a
    level, or failing that a position. ``numbered`` labels its columns 2, 3, ... as
    ``contr.treatment(3)`` does. ``columns`` keeps only the first few.
    """

    scheme: str
    base: int | None = None
    reference: Level | None = None
    numbered: bool = False
    columns: int | None = None
    custom: pd.DataFrame | None = None

    @property
    def is_treatment(self) -> bool:
        """Whether each column marks one level."""
        return self.scheme in ("treatment", "SAS")

    def baseline(self, labels: Sequence[str]) -> int:
        """The position of the level that treatment coding leaves out."""
        if self.reference is not None and level_label(self.reference) in labels:
            return labels.index(level_label(self.reference))
        if self.reference is None and self.base is None:
            return len(labels) - 1 if self.scheme == "SAS" else 0
        position = self.base if self.reference is None else self.reference
        if not isinstance(position, int) or not -len(labels) <= position < len(labels):
            raise DataError(f"The baseline is not among the levels {listing(labels, 10)}.")
        return position % len(labels)

    def marked(self, labels: Sequence[str]) -> tuple[Ints, list[str]]:
        """For treatment coding: the level that each column marks, and the ending of its label."""
        kept = np.delete(np.arange(len(labels)), self.baseline(labels))[: self.columns]
        return kept, [str(k + 1) if self.numbered else labels[k] for k in kept.tolist()]

    def coding(self, labels: Sequence[str]) -> tuple[Floats, list[str]]:
        """A matrix with a row for each level, and the ending of each column's label."""
        k = len(labels)
        if self.custom is not None:
            matrix, endings = _custom_coding(self.custom, labels)
        elif self.is_treatment:
            kept, endings = self.marked(labels)
            matrix = (np.arange(k)[:, None] == kept).astype(np.float64)
        elif self.scheme == "poly":
            matrix = _polynomial_coding(k)
            endings = [".L", ".Q", ".C", *(f"^{power}" for power in range(4, k))][: k - 1]
        else:
            matrix, endings = _library_coding(self.scheme, k), [str(j) for j in range(1, k)]
        return matrix[:, : self.columns], endings[: self.columns]


def scheme_named(name: str) -> str | None:
    """The scheme that ``sum``, ``contr.sum`` or patsy's ``Sum`` stands for."""
    wanted = name.removeprefix("contr.").casefold()
    return next((scheme for scheme in _SCHEMES if scheme.casefold() == wanted), None)


def as_contrast(choice: object) -> Contrast:
    """A scheme's name, or a matrix with a row for each level."""
    if isinstance(choice, Contrast):
        return choice
    if isinstance(choice, str):
        if scheme := scheme_named(choice):
            return Contrast(scheme)
        hint = did_you_mean(choice, _SCHEMES)
        raise DataError(f"There is no contrast {choice!r}; choose from {listing(_SCHEMES)}.{hint}")
    if not isinstance(choice, np.ndarray | list | pd.DataFrame):
        raise DataError(f"A contrast is one of {listing(_SCHEMES)}, or a matrix; not {choice!r}.")
    table = pd.DataFrame(choice).apply(pd.to_numeric, errors="coerce").astype(float)
    if not np.isfinite(table.to_numpy()).all():
        raise DataError("A contrast matrix must hold finite numbers.")
    return Contrast("custom", custom=table)


def own_contrast(factor: Factor) -> object:
    """The coding that the factor carries, if any. As in R, a file's needs all its levels."""
    saved = factor.contrast
    if not isinstance(saved, dict):
        return saved
    if tuple(saved["levels"]) != factor.labels:
        return None
    if "scheme" in saved:
        return saved["scheme"]
    matrix = pd.DataFrame(np.transpose(saved["columns"]), columns=saved["names"] or None)
    return Contrast("custom", columns=matrix.shape[1], custom=matrix)


def _library_coding(scheme: str, k: int) -> Floats:
    from formulaic.transforms import contrasts

    coder = {
        "sum": contrasts.SumContrasts,
        "helmert": contrasts.HelmertContrasts,
        "diff": contrasts.DiffContrasts,
    }[scheme]()
    return np.asarray(coder.get_coding_matrix(list(range(k))), dtype=np.float64)


def _polynomial_coding(k: int) -> Floats:
    """The orthonormal polynomials of degrees 1 to k - 1, at k evenly spaced points."""
    if k > _MAX_POLYNOMIAL_LEVELS:
        raise DataError(
            f"Polynomial contrasts take at most {_MAX_POLYNOMIAL_LEVELS} levels, not {k}. "
            "Use an unordered factor."
        )
    points, basis = np.linspace(-1, 1, k), np.full((k, k), k**-0.5)
    for degree in range(1, k):
        column, lower = points * basis[:, degree - 1], basis[:, :degree]
        # The second pass removes the rounding error of the first, which would grow with the degree.
        for _ in range(2):
            column -= lower @ (lower.T @ column)
        column += (-1) ** degree * column[::-1]  # Exactly even or odd, so zeros are zeros.
        basis[:, degree] = column / np.linalg.norm(column)
    return basis[:, 1:]


def _custom_coding(table: pd.DataFrame, labels: Sequence[str]) -> tuple[Floats, list[str]]:
    """The user's columns, completed as R does with ones orthogonal to them and to a constant."""
    k = len(labels)
    if set(table.index) == set(labels):
        table = table.loc[list(labels)]
    given = table.to_numpy()[:, : k - 1]
    with_constant = np.column_stack([np.ones(len(given)), given])
    if len(given) != k or np.linalg.matrix_rank(with_constant) < with_constant.shape[1]:
        raise DataError(
            f"A contrast matrix needs independent columns, and a row for each of {listing(labels)}."
        )
    complement = np.linalg.qr(with_constant, mode="complete").Q[:, with_constant.shape[1] :]
    if isinstance(table.columns, pd.RangeIndex):
        endings = [str(position) for position in range(1, k)]
    else:
        endings = [*map(str, table.columns[: k - 1]), *[""] * complement.shape[1]]
    return np.column_stack([given, complement]), endings
