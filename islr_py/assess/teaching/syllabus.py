"""Which lessons a fit has, and which of them a question or a report calls for."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.assess.performance import Performance
from islr_py.assess.resampling import boot, cv
from islr_py.assess.teaching.arithmetic import Lessons
from islr_py.assess.teaching.coefficients import (
    Coefficient,
    coefficient_lessons,
    coefficients_of,
    comparison_lesson,
)
from islr_py.assess.teaching.error_rates import error_lessons, gini_lesson
from islr_py.assess.teaching.other_results import lessons_of
from islr_py.assess.teaching.rows import most_extreme_row, row_lessons, row_name
from islr_py.assess.teaching.vif import inflation_lesson
from islr_py.assess.teaching.whole_fit import likelihood_lesson, whole_fit_lessons
from islr_py.core.fit import Fit
from islr_py.errors import DataError, did_you_mean, listing
from islr_py.inference.capabilities import has_coefficients, has_least_squares, has_likelihood
from islr_py.inference.long_factors import folded_columns
from islr_py.results.document import Lesson, Part
from islr_py.results.printing import label_text

_MOST_SUBJECTS, _MOST_LESSONS = 6, 12
_MOST_LABELS_SEARCHED = 5_000
_INTERVAL = "prediction interval"
_SEED, _REPLICATES = 1, 200

# Each statistic's other names. Case, spaces and punctuation do not matter.
_OF_COEFFICIENTS = {
    "coefficient": "coef coefficients estimate slope",
    "ratio": "odds_ratio odds_ratios OR rate_ratio rate_ratios risk_ratio mean_ratio "
    "hazard_ratio hazard_ratios HR",
    "SE": "standard_error std_error",
    "t": "z t_value z_value t_statistic z_statistic",
    "p-value": "p",
    "df": "satterthwaite",
    "interval": "confidence_interval confint CI",
}
_OF_ROWS = {
    "fitted value": "fitted prediction",
    "residual": "residuals",
    "leverage": "hat hatvalues",
    "studentised residual": "studentized_residual studentised studentized rstudent",
    "Cook's distance": "cook cooks cooks_d",
    "prediction interval": "prediction_intervals PI",
    "posterior": "",
    "leaf": "",
}
_OF_FITS = {
    "VIF": "GVIF variance_inflation_factor",
    "RSE": "residual_standard_error sigma RSS",
    "R2": "r_squared TSS",
    "adjusted R2": "adj_r_squared adjusted_r_squared adj_r2",
    "F": "f_statistic f_value",
    "deviance": "null_deviance residual_deviance",
    "likelihood": "log_lik log_likelihood maximum_likelihood MLE",
    "AIC": "",
    "likelihood ratio test": "likelihood_ratio LRT logtest",
    "Wald test": "Wald",
    "score test": "sctest",
    "concordance": "c_index",
    "Cp": "Mallows_Cp",
    "anova": "anova_table analysis_of_variance analysis_of_deviance sums_of_squares",
    "AUC": "ROC roc_curve",
    "Gini": "gini_index impurity",
    "cross-validation": "CV",
    "bootstrap": "boot",
    "boundary": "decision_boundary",
    "MSE": "mean_squared_error RMSE",
    "error rate": "error training_error accuracy misclassification",
    "sensitivity": "recall",
    "penalty": "lambda",
    "prior": "priors",
    "dispersion": "",
    "BIC": "",
    "specificity": "",
    "precision": "",
    "margin": "",
    "weight": "weights",
    "support vectors": "",
    "variance components": "var_corr random_effects",
    "ICC": "intraclass_correlation",
    "shrinkage": "ranef BLUP partial_pooling",
    "REML": "",
    "flexibility": "df degrees_of_freedom",
}
_OF_OTHER_RESULTS = {
    "loadings": "loading rotation",
    "scores": "score",
    "PVE": "variance proportion_of_variance",
    "within": "withinss tot_withinss",
    "between": "betweenss",
}
_SPELLINGS = {
    spelling: statistic
    for statistic, others in (_OF_COEFFICIENTS | _OF_ROWS | _OF_FITS | _OF_OTHER_RESULTS).items()
    for spelling in (statistic, *others.split())
}
# What answers to a name in the models that have nothing of that name.
_STAND_INS = {"error rate": "MSE", "deviance": "RSE", "likelihood": "AIC", "flexibility": "df"}
_ON_REQUEST = frozenset({"BIC", "Cp", "precision", "residual"})


class Syllabus:
    """A fit's lessons, each worked out only when it is asked for."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def overview(self, found: Performance | None = None) -> dict[Part, list[Lesson]]:
        """Each statistic once: for the clearest coefficient, and the most influential row.

        The errors are worked out on the rows in ``found``, so that they match a report's tables.
        """
        fit, row = self.fit, most_extreme_row(self.fit)
        estimates = likelihood_lesson(fit) | self._on_clearest_coefficient()
        is_linear = has_least_squares(fit)
        if is_linear and len(fit.design.terms.terms) > 1:
            estimates |= self._inflation(self._most_inflated[0])
        parts = {
            Part.ESTIMATES: estimates | whole_fit_lessons(fit),
            Part.UNUSUAL_ROWS: row_lessons(fit, row) if is_linear else {},
            Part.PERFORMANCE: error_lessons(fit, found),
            Part.PARTICULARS: _own_lessons(fit) | _own_row_lessons(fit, row),
        }
        if parts[Part.UNUSUAL_ROWS].pop(_INTERVAL, None):
            typical = row_lessons(fit, most_extreme_row(fit, _INTERVAL))
            parts[Part.PERFORMANCE][_INTERVAL] = typical[_INTERVAL]
        chosen = {
            part: [
                lessons[key]
                for key in lessons
                if key not in _ON_REQUEST or part == Part.PARTICULARS
            ]
            for part, lessons in parts.items()
        }
        return {part: lessons for part, lessons in chosen.items() if lessons}

    def answer(self, what: Hashable) -> list[Lesson]:
        """The lessons on a name or label. The model's own names come first, then rows."""
        if isinstance(what, str) and (lessons := self._on_name(what)):
            return lessons
        if (row := self._row_labelled(what)) is not None:
            return list(self._on_row(row).values())
        if (statistic := _statistic_named(what)) is None:
            raise self._unknown(what)
        lessons = self._on_statistic(statistic) or self._on_statistic(_STAND_INS.get(statistic, ""))
        if not lessons:
            raise DataError(
                f"This fit ({self.fit.title}) has no {what} to explain. It has "
                f"{listing(self._statistics(), 30)}."
            )
        return lessons

    @cached_property
    def _estimates(self) -> list[Coefficient]:
        return coefficients_of(self.fit)

    @cached_property
    def _vif(self) -> pd.DataFrame:
        return self.fit.vif()

    @property
    def _most_inflated(self) -> list[str]:
        ranked = self._vif["VIF"].sort_values(ascending=False, kind="stable").index
        return sorted(ranked, key=lambda label: label in self.fit.design.long_terms)

    def _inflation(self, label: str) -> Lessons:
        factor, df = self._vif.loc[[label], ["VIF", "Df"]].to_numpy()[0]
        return inflation_lesson(self.fit, label, float(factor), int(df))

    def _clearest(self, estimates: Iterable[Coefficient]) -> list[Coefficient]:
        """From the largest test statistic down; then a long factor's, intercepts and thresholds."""
        design = self.fit.design
        places = dict(enumerate(np.where(design.assign < 0, 2, folded_columns(design)).tolist()))
        return sorted(
            estimates, key=lambda e: (places.get(e.column, 2), -np.nan_to_num(abs(e.statistic)))
        )

    def _some_of(self, estimates: Sequence[Coefficient]) -> list[Coefficient]:
        """As many as can be read, in the table's order."""
        names = {estimate.name for estimate in self._clearest(estimates)[:_MOST_SUBJECTS]}
        return [estimate for estimate in estimates if estimate.name in names]

    def _on_name(self, name: str) -> list[Lesson]:
        """A coefficient, a term, or all the terms that read a predictor."""
        design = self.fit.design
        named = [j for j, column in enumerate(design.columns) if column == name]
        estimates = [e for e in self._estimates if e.name == name or e.column in named]
        if estimates:
            labels = [k for k, at in design.term_columns.items() if estimates[0].column in at]
        else:
            labels = [name] if name in design.terms.labels else self._terms_reading(name)
            columns = {int(j) for label in labels for j in design.term_columns[label]}
            estimates = [e for e in self._estimates if e.column in columns]
        groups = [coefficient_lessons(e) for e in self._some_of(estimates)]
        groups.append(comparison_lesson(self.fit, name))
        groups += [self._inflation(label) for label in labels[:_MOST_SUBJECTS]]
        return [lesson for group in groups for lesson in group.values()]

    def _terms_reading(self, predictor: str) -> list[str]:
        design, terms = self.fit.design, self.fit.design.terms
        return [
            label
            for label, term in zip(terms.labels, terms.terms, strict=True)
            if predictor in design.sources_of(*(terms.variables[part] for part in term))
        ]

    def _on_clearest_coefficient(self) -> Lessons:
        ranked = self._clearest(self._estimates)
        return coefficient_lessons(ranked[0]) if ranked else {}

    def _on_row(self, row: int) -> Lessons:
        return _own_row_lessons(self.fit, row) | row_lessons(self.fit, row)

    def _on_fit(self) -> Lessons:
        fit = self.fit
        lessons = likelihood_lesson(fit) | whole_fit_lessons(fit) | error_lessons(fit)
        return lessons | gini_lesson(fit) | _own_lessons(fit)

    def _on_terms(self) -> Lessons:
        if not has_coefficients(self.fit):
            return {}
        return lessons_of(self.fit.anova(type=1 if has_likelihood(self.fit) else 2))

    def _on_statistic(self, statistic: str) -> list[Lesson]:
        tables: dict[str, Callable[[], Lessons]] = {
            "anova": self._on_terms,
            "cross-validation": lambda: lessons_of(
                cv(self.fit, min(10, self.fit.nobs()), seed=_SEED)
            ),
            "bootstrap": lambda: lessons_of(boot(self.fit, R=_REPLICATES, seed=_SEED)),
        }
        if statistic in tables:
            return chosen_lessons(tables[statistic](), None)
        if statistic in _OF_COEFFICIENTS:
            groups = [coefficient_lessons(e) for e in self._some_of(self._estimates)]
            if statistic == "coefficient":
                # Each one's first lesson is on its value, if only as a ratio.
                return [lesson for group in groups for lesson in list(group.values())[:1]]
        elif statistic in _OF_ROWS:
            groups = [self._on_row(most_extreme_row(self.fit, statistic))]
        elif statistic == "VIF":
            groups = [self._inflation(label) for label in self._most_inflated[:_MOST_SUBJECTS]]
        else:
            groups = [self._on_fit()]
        return [group[statistic] for group in groups if statistic in group]

    def _statistics(self) -> list[str]:
        lessons = self._on_fit() | self._on_row(most_extreme_row(self.fit))
        lessons |= self._on_clearest_coefficient()
        of_terms = ["VIF", *["anova"] * (has_coefficients(self.fit) and not self.fit.has_curves)]
        names = [*lessons, *of_terms * bool(self.fit.design.terms.terms), "cross-validation"]
        return list(dict.fromkeys(names))

    def _row_labelled(self, label: Hashable) -> int | None:
        index = self.fit.frame.index
        if isinstance(label, bool) or label not in index:
            return None
        rows = np.atleast_1d(np.arange(len(index))[index.get_loc(label)])
        if len(np.unique(self.fit.frame.positions[rows])) > 1:
            raise DataError(
                f"{len(rows):,} rows are labelled {label_text(label)}. Give each its own label "
                "with data.reset_index(), and fit again."
            )
        return int(rows[0])

    def _unknown(self, what: Hashable) -> DataError:
        fit, design = self.fit, self.fit.design
        if what in fit.inputs.data.index:
            return DataError(f"Row {label_text(what)} is in the data, but the fit did not use it.")
        labels = [k for k in fit.frame.index[:_MOST_LABELS_SEARCHED] if isinstance(k, str)]
        names = [*(e.name for e in self._estimates), *design.terms.labels, *design.predictors]
        hint = did_you_mean(what, [*_SPELLINGS, *labels, *names]) if isinstance(what, str) else ""
        return DataError(
            f"{what!r} is not a coefficient, term, predictor, statistic or row label of this fit."
            + (hint or f" Its statistics are {listing(self._statistics(), 30)}.")
        )


def chosen_lessons(lessons: Lessons, what: Hashable) -> list[Lesson]:
    """Of the lessons on a result that is no formula fit, the one named; or else the first few."""
    if what is None:
        return list(lessons.values())[:_MOST_LESSONS]
    by_spelling = {_statistic_named(key) or _folded(key): key for key in lessons}
    key = (
        str(what)
        if str(what) in lessons
        else by_spelling.get(_statistic_named(what) or _folded(str(what)))
    )
    if key is None:
        raise DataError(f"There is no {what!r} to explain here. There is {listing(lessons, 30)}.")
    return [lessons[key]]


def _statistic_named(what: Hashable) -> str | None:
    return {_folded(name): key for name, key in _SPELLINGS.items()}.get(_folded(str(what)))


def _own_lessons(fit: Fit) -> Lessons:
    """What this kind of model turns on, in the fit as a whole."""
    return fit.info.lessons(fit) if fit.info and fit.info.lessons else {}


def _own_row_lessons(fit: Fit, row: int) -> Lessons:
    """How this kind of model comes to its prediction for one of the rows used."""
    name = row_name(fit, row)
    return fit.info.row_lessons(fit, row, name) if fit.info and fit.info.row_lessons else {}


def _folded(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower().replace("²", "2"))
