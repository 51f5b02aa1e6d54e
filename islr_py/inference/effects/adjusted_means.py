"""Adjusted means, or contrasts among them: their tests, their intervals and their tables."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from islr_py.arguments import as_list, flag, matched, proportion
from islr_py.arrays import Floats, Ints, ratio
from islr_py.core.fit import Fit
from islr_py.core.result import Result, VerbAsMethod
from islr_py.errors import DataError, warn
from islr_py.inference.capabilities import has_coefficients, has_counts
from islr_py.inference.effects.adjustments import (
    JointTests,
    adjustment_named,
    adjustment_text,
    for_intervals,
)
from islr_py.inference.effects.back_transforms import BackTransform
from islr_py.inference.effects.engine import Quantities
from islr_py.inference.effects.means_table import MeansLayout, MeansTable, by_groups
from islr_py.inference.estimates import chosen_level, tidied
from islr_py.results.code import PythonScript, RScript
from islr_py.results.printing import label_text
from islr_py.results.summary import Text, wrapped

Infer = bool | Sequence[bool] | None
By = str | Sequence[str] | None
# As a value of by=, where None means no groups.
SAME_GROUPS = "."
_NOT_PAIRWISE = (
    'adjust="tukey" was changed to "sidak", because "tukey" is only appropriate for one set of '
    "pairwise comparisons."
)
_TYPICAL = "These are for a typical group, whose random effects are 0, not averages over groups"
_WITHIN = "These are for typical groups, whose random effects are 0, not averages over groups"
_SEPARATED = (
    "The fit is separated. A mean that takes in a group which it predicts perfectly has no finite "
    "estimate, so its error, interval and contrasts mean nothing. Merge rare levels."
)


class AdjustedMeans(Result):
    """The result of ``emmeans``, ``emtrends``, ``contrast`` and ``pairs``.

    The quantities stay on the model's scale; ``type="response"`` changes only what is shown.
    ``stranded_on`` names the scale of contrasts that have no way back. ``pairwise_by`` has the
    groups within which the rows are all the pairs of some means, if they are. ``held_at``
    has the values of the predictors that stand still. A ``df`` overrules the quantities' own.
    """

    fit: Fit
    quantities: Quantities
    kind: Literal["means", "slopes", "contrasts"]
    header: str
    df: float | None
    by: tuple[str, ...]
    averaged_over: tuple[str, ...]
    held_at: str
    python_code: PythonScript
    r_code: RScript
    back_transform: BackTransform | None = None
    type: str
    level: float
    adjust: str = "none"
    infer: tuple[bool, bool] = (True, False)
    ratio_names: Mapping[str, Sequence[str]] | None = None
    stranded_on: str | None = None
    pairwise_by: tuple[str, ...] | None = None

    contrast = VerbAsMethod()
    pairs = VerbAsMethod()
    regrid = VerbAsMethod()

    @property
    def title(self) -> str:
        return "Contrasts" if self.kind == "contrasts" else f"Adjusted {self.kind}"

    @property
    def subject(self) -> str:
        return self.fit.subject

    def __str__(self) -> str:
        return repr(self._table(with_notes=False))

    def summary(
        self,
        *,
        infer: Infer = None,
        adjust: str | None = None,
        level: float | None = None,
        type: str | None = None,
        by: By = SAME_GROUPS,
    ) -> MeansTable:
        """The table under R's headers.

        ``infer`` is True for intervals and tests, or a pair such as ``(True, False)`` for each.
        ``by=None`` makes one family of all the rows.
        """
        return self.revised(infer=infer, adjust=adjust, level=level, type=type, by=by)._table()

    def confint(
        self,
        parm: None = None,
        level: float | None = None,
        *,
        adjust: str | None = None,
        type: str | None = None,
        by: By = SAME_GROUPS,
    ) -> MeansTable:
        """The table with intervals, estimate ± c × SE, where c allows for the rest of a family."""
        if parm is not None:
            raise DataError("The level is given by name: confint(means, level=0.9).")
        return self.summary(infer=(True, False), adjust=adjust, level=level, type=type, by=by)

    def tidy(
        self,
        *,
        conf_int: bool = True,
        conf_level: float | None = None,
        level: float | None = None,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """A row for each estimate, with broom's columns. Tests and intervals are adjusted."""
        if flag("exponentiate", exponentiate) and self._way_back:
            raise DataError('type="response" has transformed these back. Leave out exponentiate=.')
        shown = self.revised(level=chosen_level(level, conf_level))
        columns = shown._columns(flag("conf_int", conf_int), tests=True)
        order = ["estimate", "std.error", "df", "statistic", "p.value", "conf.low", "conf.high"]
        numbers = pd.DataFrame({name: columns[name] for name in order if name in columns})
        table = tidied(pd.concat([self.labels, numbers], axis=1), "", exponentiate)
        return table.with_footer(self.quantities.note, *map(wrapped, self.separation_note))

    def predict(self) -> pd.Series:
        """The estimates, on the scale shown, named by their labels."""
        names = row_names(self.labels)
        return pd.Series(self._shown.values, names, name=self.shown_header, copy=True)

    def vcov(self) -> pd.DataFrame:
        """The covariance of the estimates on the model's scale. For the response's, ``regrid``."""
        names = row_names(self.quantities.labels)
        return pd.DataFrame(self.quantities.covariance(), names, names)

    @property
    def labels(self) -> pd.DataFrame:
        """What each row is an estimate of."""
        labels = self.quantities.labels.copy()
        if self._way_back and self.ratio_names is not None:
            for column, names in self.ratio_names.items():
                labels[column] = in_order(names)
        return labels

    @property
    def shown_header(self) -> str:
        """The header of the estimates, such as "emmean" or "odds.ratio"."""
        return self._way_back.header if self._way_back else self.header

    @property
    def separation_note(self) -> list[str]:
        """A warning, if an estimate depends on a coefficient that has no finite value."""
        if not has_coefficients(self.fit):
            return []
        used = self.quantities.gradient[:, np.flatnonzero(self.fit.unbounded)]
        return [_SEPARATED] * bool(np.nan_to_num(used).any())

    def revised(
        self,
        *,
        infer: Infer = None,
        adjust: str | None = None,
        level: float | None = None,
        type: str | None = None,
        by: By = SAME_GROUPS,
        **fields: Any,
    ) -> Self:
        """The same estimates, shown in another way."""
        if infer is not None:
            if len(wanted := as_list(infer)) not in (1, 2):
                raise DataError("infer= takes True, False or a pair, for intervals and tests.")
            fields["infer"] = flag("infer", wanted[0]), flag("infer", wanted[-1])
        if adjust is not None:
            fields["adjust"] = adjustment_named(adjust)
        if level is not None:
            fields["level"] = proportion("level", level)
        if type is not None:
            fields["type"] = scale_type(type)
        if not (isinstance(by, str) and by == SAME_GROUPS):
            fields["by"] = self.groups_named(by)
        if not fields:
            return self
        new = self._replaced(**fields)
        if new.adjust == "tukey" and new.pairwise_by != new.by:
            warn(_NOT_PAIRWISE)
            return new.revised(adjust="sidak", notes=(*new.notes, _NOT_PAIRWISE))
        return new

    def groups_named(self, by: By) -> tuple[str, ...]:
        """The columns of the labels that a ``by=`` argument names."""
        if isinstance(by, str) and by == SAME_GROUPS:
            return self.by
        names = [] if by is None else as_list(by)
        return tuple(matched("by", name, list(self.quantities.labels.columns)) for name in names)

    def footer(self, intervals: bool, tests: bool) -> list[str]:
        """R's lines on how a table was made."""
        back, lines = self._way_back, []
        if self.averaged_over:
            lines.append(
                f"Results are averaged over the levels of: {', '.join(self.averaged_over)}"
            )
        is_mixed, parameters = self.fit.can("mixed"), self.quantities.parameters
        method = "user-specified" if self.df else "satterthwaite"
        has_own_df = bool(is_mixed and parameters and parameters.satterthwaite)
        lines += [f"Degrees-of-freedom method: {method}"] * has_own_df
        if self.back_transform and not back:
            name = self.back_transform.name.partition("[")[0]
            lines.append(f"Results are given on the {name} (not the response) scale.")
        if self.stranded_on:
            lines.append(
                f"Note: contrasts are still on the {self.stranded_on} scale. Consider using\n"
                "      regrid() if you want contrasts of back-transformed estimates."
            )
        if parameters is None:
            return [*lines, "The model has no standard errors. For intervals, use boot()."]
        if parameters.method:
            lines.append(f"Covariance: {parameters.method}")
        families = [family for _, family in self._families]
        is_adjusted = self.adjust != "none" and len(self.quantities.raw) > len(families)
        is_adjusted &= any(family.size for family in families)
        if intervals:
            lines.append(f"Confidence level used: {self.level:.15g}")
            if is_adjusted:
                text = adjustment_text(for_intervals(self.adjust), families, "estimates")
                lines.append(f"Conf-level adjustment: {text}")
            if back:
                lines.append(f"Intervals are back-transformed from the {back.name} scale")
        if tests and is_adjusted:
            lines.append(f"P value adjustment: {adjustment_text(self.adjust, families, 'tests')}")
        if tests and back:
            lines.append(f"Tests are performed on the {back.name} scale")
        if is_mixed and has_counts(self.fit):
            lines.append(wrapped(_WITHIN if self.kind == "contrasts" else _TYPICAL))
        return [*lines, *map(wrapped, self.separation_note)]

    @property
    def _way_back(self) -> BackTransform | None:
        return self.back_transform if self.type == "response" else None

    @property
    def _shown(self) -> Quantities:
        return self.quantities.transformed(self._way_back) if self._way_back else self.quantities

    @property
    def _df(self) -> Floats:
        return np.full(len(self.quantities.raw), self.df or self.quantities.df, dtype=np.float64)

    @cached_property
    def _families(self) -> list[tuple[Ints, JointTests]]:
        """Each by-group's rows that can be tested."""
        quantities = self.quantities
        errors = quantities.standard_errors
        statistics, df = ratio(quantities.values, errors), self._df

        families = []
        for group in by_groups(quantities.labels, self.by):
            rows, gradient = group[errors[group] > 0], quantities.gradient[group]
            covariance = quantities.take(rows).covariance
            families.append((rows, JointTests(statistics[rows], df[rows], covariance, gradient)))
        return families

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_families"}

    def _columns(self, intervals: bool, tests: bool) -> dict[str, Floats]:
        """By broom's names, in R's order."""
        shown, back = self._shown, self._way_back
        columns = {"estimate": shown.values}
        if shown.parameters is None:
            return columns
        values, errors = self.quantities.values, self.quantities.standard_errors
        columns["std.error"] = shown.standard_errors
        columns["df"] = np.where(np.isnan(values), np.nan, self._df)
        if intervals:
            margins = errors * 0
            for rows, family in self._families:
                margins[rows] = errors[rows] * family.multiplier(self.adjust, self.level)
            limits = values - margins, values + margins
            limits = back.limits(values, *limits) if back else limits
            columns["conf.low"], columns["conf.high"] = limits
        if tests:
            if back and (null := back(np.zeros(len(values)))[0]).any():
                columns["null"] = null
            columns["statistic"], columns["p.value"] = np.full((2, len(values)), np.nan)
            for rows, family in self._families:
                columns["statistic"][rows] = family.statistics
                columns["p.value"][rows] = family.p_values(self.adjust)
        return columns

    def _table(self, with_notes: bool = True) -> MeansTable:
        columns, labels = self._columns(*self.infer), self.labels
        is_z = not np.isfinite(columns.get("df", np.nan)).any()
        headers = {
            "estimate": self.shown_header,
            "std.error": "SE",
            "conf.low": "asymp.LCL" if is_z else "lower.CL",
            "conf.high": "asymp.UCL" if is_z else "upper.CL",
            "statistic": "z.ratio" if is_z else "t.ratio",
        }
        numbers = pd.DataFrame(columns).rename(columns=headers)
        table = MeansTable(pd.concat([labels, numbers], axis=1))
        notes = [wrapped(f"Note: {note}") for note in self.notes if with_notes]
        footer = (*self.footer(*self.infer), *notes)
        table._layout = MeansLayout(tuple(table.columns), labels.shape[1], self.by, footer)
        return table


class MeansAndContrasts(Result):
    """The result of ``emmeans(fit, "pairwise ~ a")``. Most verbs are the contrasts'."""

    emmeans: AdjustedMeans
    contrasts: AdjustedMeans

    contrast = VerbAsMethod()
    pairs = VerbAsMethod()
    confint = property(attrgetter("contrasts.confint"), doc="The contrasts' intervals.")
    tidy = property(attrgetter("contrasts.tidy"), doc="A row for each contrast, as in broom.")
    predict = property(attrgetter("contrasts.predict"), doc="The contrasts' estimates.")
    vcov = property(attrgetter("contrasts.vcov"), doc="The contrasts' covariance.")

    @property
    def title(self) -> str:
        return f"{self.emmeans.title} and contrasts"

    @property
    def subject(self) -> str:
        return self.emmeans.subject

    def __str__(self) -> str:
        return self._text(self.emmeans, self.contrasts)

    def summary(
        self,
        *,
        infer: Infer = None,
        adjust: str | None = None,
        level: float | None = None,
        type: str | None = None,
    ) -> Text:
        """Both tables. ``adjust`` is for the contrasts."""
        means = self.emmeans.revised(infer=infer, level=level, type=type)
        contrasts = self.contrasts.summary(infer=infer, adjust=adjust, level=level, type=type)
        return Text(self._text(means, repr(contrasts)))

    @property
    def emtrends(self) -> AdjustedMeans:
        """R's name for ``emmeans``, when they are slopes."""
        return self.emmeans

    def _text(self, means: object, contrasts: object) -> str:
        name = "emtrends" if self.emmeans.kind == "slopes" else "emmeans"
        return f"${name}\n{means}\n\n$contrasts\n{contrasts}"


def scale_type(type: str) -> str:
    """ "link" or "response", from a ``type=`` argument."""
    return matched("type", "link" if type == "lp" else type, ["link", "response"])


def in_order(names: Sequence[str]) -> Any:
    """A column of labels whose levels are in the order of their first use."""
    return pd.Categorical(list(names), list(dict.fromkeys(names)))


def row_names(labels: pd.DataFrame, *, with_variables: bool = True) -> list[str]:
    """Each row's labels as one name. Numbers follow their variable's name, as in ``dose0.5``."""
    parts = []
    for name, column in labels.items():
        texts = [label_text(value) for value in column]
        is_numbered = with_variables and pd.notna(pd.to_numeric(texts, errors="coerce")).all()
        parts.append([f"{name}{text}" for text in texts] if is_numbered else texts)
    return list(map(" ".join, zip(*parts, strict=True)))
