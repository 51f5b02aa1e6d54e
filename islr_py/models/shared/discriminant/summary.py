"""The summary of a discriminant analysis."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from islr_py.core.fit import Fit
from islr_py.models.shared.discriminant.class_tests import box_test, mean_tests, wilks_test
from islr_py.models.shared.discriminant.groups import Groups, Sphering
from islr_py.results.hypothesis import HypothesisTest
from islr_py.results.numbers import format_number, format_p_values
from islr_py.results.printing import vector_text
from islr_py.results.summary import Printed, with_notes, wrapped
from islr_py.results.tables import AnovaTable

_DIGITS = 4
_FURTHEST_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class DiscriminantSummary(Printed):
    """The fit as R prints it, and the tests that MASS leaves out.

    ``mahalanobis`` is each row's squared Mahalanobis distance from its class's mean.
    """

    _fit: Fit
    _groups: Groups
    _pooled: Sphering
    mahalanobis: pd.Series

    @property
    def predictors(self) -> AnovaTable:
        """For each column, its term's VIF, and Wilks' lambda and the F test of it alone."""
        groups, assign = self._groups, self._fit.design.assign
        table = mean_tests(groups)
        table.insert(0, "VIF", self.vif["VIF"].to_numpy()[assign[assign >= 0]])
        df = f"{len(groups.counts) - 1} and {groups.df} DF"
        return AnovaTable.of(table, f"Equality of class means, each predictor alone (F on {df}):")

    @property
    def vif(self) -> pd.DataFrame:
        """Each term's generalised variance inflation factor."""
        return self._fit.vif()

    @cached_property
    def wilks(self) -> HypothesisTest | None:
        """The test that the classes have the same means; None if there are too few rows."""
        sphered = (self._groups.means - self._groups.means[0]) @ self._pooled.matrix
        return wilks_test(sphered, self._groups.counts, self._fit.formula)

    @cached_property
    def equal_covariance(self) -> HypothesisTest | None:
        """Box's M test; None if a class's covariance is singular."""
        sphered = self._groups.deviations(self._fit.frame) @ self._pooled.matrix
        return box_test(sphered, self._groups.codes, self._fit.formula)

    def __str__(self) -> str:
        tests = [
            _test_line("All predictors, Wilks'", self.wilks, "too few rows"),
            _test_line("Equal covariances, Box's M", self.equal_covariance, "a class is singular"),
        ]
        furthest = vector_text(self.mahalanobis.nlargest(_FURTHEST_ROWS), _DIGITS)
        parts = [
            str(self._fit),
            repr(self.predictors),
            "\n".join(tests),
            f"Rows furthest from their class mean (squared Mahalanobis distance):\n{furthest}",
        ]
        return with_notes("\n\n".join(parts), self._fit.notes)


def _test_line(name: str, test: HypothesisTest | None, obstacle: str) -> str:
    if test is None:
        return f"{name} test: not possible, {obstacle}"
    figures = {test.statistic_name: test.statistic, **test.parameters}
    shown = ", ".join(f"{key} = {format_number(value, _DIGITS)}" for key, value in figures.items())
    (p_value,) = format_p_values([test.p_value], _DIGITS)
    return f"{name} test:\n{wrapped(f'{shown}, p-value: {p_value}', '  ')}"
