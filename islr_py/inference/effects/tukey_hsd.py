"""Tukey's honest significant differences, as R's ``TukeyHSD`` finds them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, one_of
from islr_py.arrays import Floats, ratio
from islr_py.core.fit import Fit
from islr_py.core.result import Result, Views
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, NotApplicableError, listing, quietly
from islr_py.formula.syntax import quote_name
from islr_py.formula.terms import Term
from islr_py.inference.capabilities import has_coefficients, has_counts, has_least_squares
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.effects.emmeans import emmeans
from islr_py.inference.effects.means_report import MOST_DRAWN, interval_chart
from islr_py.inference.estimates import Covariance, Estimates, chosen_level, noted
from islr_py.numerics.simultaneous import by_df, studentized_range_upper, tukey_multiplier
from islr_py.results.charts import Axis, Chart
from islr_py.results.code import Code, PythonCall, PythonScript, RCall, RScript, without_none
from islr_py.results.document import Block, Description, Panels, Part, Section, Tabular
from islr_py.results.printing import matrix_text
from islr_py.results.summary import Text, with_notes
from islr_py.results.tables import Table
from islr_py.results.wording import say

_MOST_WORK = 10**12
_MOST_MEANS = 600
_BROOM = {"diff": "estimate", "lwr": "conf.low", "upr": "conf.high", "p adj": "p.value"}
_INSTEAD = 'pairs(emmeans(fit, "{}"))'
_WEIGHTED = (
    "These comparisons allow for the weights, so they are not those of R's TukeyHSD, which counts "
    "each group's rows as if they had none."
)


class TukeyHSD(Result):
    """The result of ``tukey_hsd``. ``result["a"]`` is the table of the term a."""

    fit: CoefficientModel
    tables: Mapping[str, pd.DataFrame]
    conf_level: float
    ordered: bool
    vcov_given: Covariance
    _estimates: Estimates
    # The degrees of freedom of each term's pairs.
    _df: Mapping[str, Floats]

    title = "Tukey multiple comparisons of means"

    @property
    def subject(self) -> str:
        return self.fit.subject

    def __getitem__(self, term: str) -> pd.DataFrame:
        table = self.tables[_term_named(self.fit, term, list(self.tables))]
        return noted(Table.of(table.copy()), self._estimates)

    def __str__(self) -> str:
        lines = [f"  {self.title}", f"    {100 * self.conf_level:g}% family-wise confidence level"]
        lines += ["    factor levels have been ordered"] * self.ordered
        lines += [f"    covariance: {self._estimates.method}"] * bool(self._estimates.method)
        tables = (
            f"${quote_name(term)}\n{matrix_text(table.round({'p adj': 7}))}"
            for term, table in self.tables.items()
        )
        return "\n\n".join(["\n".join(lines), f"Fit: {_as_aov(self.fit.r_call)}", *tables])

    def summary(self) -> Text:
        """The tables, and any notes."""
        return Text(with_notes(str(self), self.notes))

    def tidy(
        self, *, conf_int: bool = True, conf_level: float | None = None, level: float | None = None
    ) -> pd.DataFrame:
        """A row for each pair, with broom's columns. The p-values are adjusted."""
        table = self._stacked(chosen_level(level, conf_level))
        table = table if flag("conf_int", conf_int) else table[["diff", "p adj"]]
        return noted(Table.of(table.rename(columns=_BROOM).reset_index()), self._estimates)

    def confint(self, *, level: float | None = None) -> pd.DataFrame:
        """The limits, by term and pair."""
        return noted(self._stacked(level)[["lwr", "upr"]], self._estimates)

    def _stacked(self, level: float | None) -> pd.DataFrame:
        tables, vcov = self.tables, self._estimates
        if level is not None:
            with quietly():
                tables = tukey_hsd(
                    self.fit, list(tables), ordered=self.ordered, vcov=vcov, level=level
                ).tables
        return pd.concat(tables, names=["term", "contrast"])


@known_keywords
def tukey_hsd(
    fit: Fit,
    which: str | Sequence[str] | None = None,
    *,
    conf_level: float | None = None,
    ordered: bool = False,
    vcov: Covariance = None,
    level: float | None = None,
) -> TukeyHSD:
    """All differences between a factor's means, with intervals that hold at once.

    Each is difference ± q s √((1/nᵢ + 1/nⱼ) / 2), where q is a quantile of the studentized range.
    As in R, a term's means are adjusted only for the terms before it. In an unbalanced design
    they differ from those of ``pairs(emmeans(fit, "a"))``, which adjusts for every term.
    With weights, the means are weighted and each n is the sum of its group's weights.
    With ``Error()``, each difference has the error and the df of its own strata. For ``lmer``
    the differences are those of ``pairs(emmeans(fit, "a"))``, with Satterthwaite's df.

    Parameters
    ----------
    fit : lm, aov or lmer
    which : str or list, optional
        Terms, such as ``"a"`` or ``"a:b"``. By default, all that are made of factors.
    ordered : bool
        Sort the levels by their means, so that every difference is positive.
    vcov : str or matrix, optional
        Take each difference's standard error from this covariance, such as "HC3".
    conf_level, level : float, optional
        Either gives the intervals' family-wise confidence, which is 0.95 by default.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> tukey_hsd(lm("Sales ~ ShelveLoc", load_data("Carseats")))["ShelveLoc"]["diff"].round(2)
    Good-Bad       4.69
    Medium-Bad     1.78
    Medium-Good   -2.91
    Name: diff, dtype: float64
    """
    level, ordered = chosen_level(level, conf_level) or 0.95, flag("ordered", ordered)
    is_lm = isinstance(fit, Fit) and has_least_squares(fit) and not fit.can("family")
    if has_strata := isinstance(fit, Fit) and "Error" in fit.design.terms.grouping_kinds:
        fit.require_effects("tukey_hsd")
    is_mixed = isinstance(fit, Fit) and fit.can("mixed") and not has_counts(fit)
    if not ((is_lm or has_strata or is_mixed) and has_coefficients(fit)):
        raise NotApplicableError(
            f"tukey_hsd() takes an lm, aov or lmer. For other fits, use {_INSTEAD.format('a')}."
        )
    design, kept, frame = fit.design, fit.estimates.kept, fit.frame
    factors = {name: v for name, v in frame.variables.items() if isinstance(v, Factor)}
    terms = {
        ":".join(term): term
        for position, term in enumerate(design.terms.terms)
        if set(term) <= set(factors) and position in design.assign[kept]
    }
    if not terms:
        raise DataError("The model has no factor to compare. For numbered groups, use factor(x).")
    if fit.estimates.df == 0:
        raise DataError("The model fits every row exactly, so its error variance is unknown.")
    wanted = list(terms) if which is None else [which] if isinstance(which, str) else list(which)
    labels = [_term_named(fit, name, list(terms)) for name in wanted or terms]
    if design.long_terms and len(frame) * design.width**2 > _MOST_WORK:
        raise DataError(
            f"tukey_hsd() needs a column for every level, and {design.long_terms[0]} has too many. "
            f"Use {_INSTEAD.format(labels[-1])}."
        )
    estimates, roots = fit.estimates_under(vcov), np.sqrt(frame.weights_or_ones)[:, None]
    basis, triangle = np.linalg.qr(roots * frame.matrix[:, kept])
    tables, df = {}, {}
    for label in labels:
        inside = [k for k, term in enumerate(design.terms.terms) if set(term) <= set(terms[label])]
        own = np.isin(design.assign[kept], [-1, *inside])
        parts = {name: factors[name] for name in terms[label]}
        rows = roots * basis[:, own] @ triangle[own]
        tables[label], df[label] = _differences(fit, estimates, parts, rows, level, ordered)
    notes = [_WEIGHTED] * bool(np.ptp(roots) and not is_mixed)
    if uneven := [label for label in labels if not is_mixed and _is_confounded(fit, terms[label])]:
        notes.append(
            f"The design is unbalanced, so the differences for {listing(uneven)} depend on the "
            f"order of the terms. To adjust for all the others, use {_INSTEAD.format(uneven[0])}."
        )
    return TukeyHSD(
        fit=fit,
        tables=tables,
        conf_level=level,
        ordered=ordered,
        vcov_given=vcov,
        _estimates=estimates,
        _df=df,
        notes=(*fit.notes, *notes),
        _quiet_notes=fit.notes,
    )


def _term_named(fit: Fit, name: str, labels: Sequence[str]) -> str:
    """A term by its label, or by its columns' names: ``supp:dose`` for ``supp:factor(dose)``."""
    design, nodes = fit.design, fit.design.terms.variables
    for label, term in zip(design.terms.labels, design.terms.terms, strict=True):
        columns = design.sources_of(*(nodes[part] for part in term))
        spellings = sorted(term), sorted(columns), [":".join(columns)]
        if label in labels and name not in labels and sorted(str(name).split(":")) in spellings:
            return label
    return one_of("which", name, labels)


def _is_confounded(fit: Fit, term: Term) -> bool:
    """Whether the columns of a term that shares no variable with this one vary with its levels."""
    design, frame = fit.design, fit.frame
    apart = [k for k, other in enumerate(design.terms.terms) if not set(other) & set(term)]
    columns = pd.DataFrame(frame.matrix[:, np.isin(design.assign, apart)])
    cells = [getattr(frame.variables[name], "codes", None) for name in term]
    weights = pd.Series(frame.weights_or_ones)
    sums = columns.mul(weights, axis=0).groupby(cells).sum()
    means = sums.div(weights.groupby(cells).sum(), axis=0)
    return bool((means.std() > 1e-8 * columns.std()).any())


def _differences(
    fit: CoefficientModel,
    estimates: Estimates,
    term: Mapping[str, Factor],
    rows: Floats,
    level: float,
    ordered: bool,
) -> tuple[pd.DataFrame, Floats]:
    """The pairs and their df. ``rows`` turns coefficients into weight × the term's fitted part."""
    parts, kept = list(term.values())[::-1], estimates.kept
    shape = [len(part.levels) for part in parts]
    if (k := math.prod(shape)) > _MOST_MEANS:
        raise DataError(
            f"{':'.join(term)} has {k:,} means; the limit is {_MOST_MEANS}. Use which=."
        )
    cells = np.ravel_multi_index([part.codes for part in parts], shape)
    names = [":".join(cell[::-1]) for cell in itertools.product(*(part.labels for part in parts))]
    counts = np.bincount(cells, fit.frame.weights, k).astype(np.float64)
    counts[counts == 0] = np.nan
    averages = (
        pd.DataFrame(rows).groupby(cells).sum().reindex(range(k)).to_numpy() / counts[:, None]
    )
    if fit.can("mixed"):
        averages = _adjusted_rows(fit, list(term), k)[:, kept]
    means = averages @ estimates.values[kept]
    order = np.argsort(means, kind="stable") if ordered else np.arange(k)
    first, second = (order[side] for side in np.triu_indices(k, 1))
    gaps = means[second] - means[first]
    df = np.full(len(gaps), estimates.df, dtype=np.float64)
    if has_least_squares(fit) and not estimates.method:
        errors = fit.sigma() * np.sqrt(1 / counts[first] + 1 / counts[second])
    elif estimates.satterthwaite:
        contrasts = np.zeros((len(gaps), len(estimates.values)))
        contrasts[:, kept] = averages[second] - averages[first]
        errors, df[:] = estimates.errors_of(contrasts), estimates.df_of(contrasts)
    else:
        v = averages @ estimates.covariance[np.ix_(kept, kept)] @ averages.T
        errors = np.sqrt(np.abs(v[first, first] + v[second, second] - 2 * v[first, second]))
    margins = errors * by_df(df, lambda each, _: tukey_multiplier(level, k, each))
    q = math.sqrt(2) * np.abs(ratio(gaps, errors))
    p = by_df(df, lambda each, at: studentized_range_upper(q[at], k, each))
    pairs = [f"{names[j]}-{names[i]}" for i, j in zip(first, second, strict=True)]
    figures = np.column_stack([gaps, gaps - margins, gaps + margins, p])
    return pd.DataFrame(figures, pairs, [*_BROOM]), df


def _adjusted_rows(fit: Fit, term: Sequence[str], k: int) -> Floats:
    """The rows of the model matrix that give a term's k adjusted means; NaN if one has none."""
    names = fit.design.sources_of(*(fit.design.terms.variables[label] for label in term))
    with quietly():
        means = emmeans(fit, names).quantities
    if len(means.raw) != k:
        raise DataError(
            f"{':'.join(term)} is nested or recoded. Use pairs(emmeans(fit, {list(names)}))."
        )
    return np.where(np.isnan(means.values)[:, None], np.nan, means.gradient)


def _as_aov(call: RCall) -> RCall:
    if call.function == "lmer":
        return call
    return replace(call, function="aov") if call.function in ("lm", "aov") else RCall("aov", [call])


def _chart(result: TukeyHSD, term: str) -> Chart:
    level, response = 100 * result.conf_level, result.fit.response.label
    x = Axis(f"Difference in mean {response} ({level:g}% family-wise CI)")
    rows = result.tables[term].rename(columns=_BROOM)
    return interval_chart(term, x, "Pair", rows, 0.0, result._estimates.note)


def _description(result: TukeyHSD) -> Description:
    blocks: list[Block] = []
    for term, table in result.tables.items():
        shown = table.set_axis(["Difference", "Lower", "Upper", "p-value"], axis=1)
        caption = say("means.tukey_table", term=term, level=f"{100 * result.conf_level:g}")
        blocks.append(Tabular(shown.rename_axis("Pair"), caption, ["p-value"]))
        if len(table) <= MOST_DRAWN:
            caption = say("means.figure", has_intervals=True, is_contrast=True)
            blocks.append(Panels([_chart(result, term)], caption))
    fit, terms, method = result.fit, list(result.tables), result._estimates.method
    vcov = result.vcov_given if method else None
    options = without_none(conf_level=result.conf_level, ordered=result.ordered or None, vcov=vcov)
    call = PythonCall("tukey_hsd", [Code("fit"), terms], options)
    is_ours = method or _WEIGHTED in result.notes or fit.design.terms.groupings
    in_r = RScript() if is_ours else fit.r_code
    return Description(
        result.title,
        result.subject,
        {"Rows used": f"{fit.frame.n_weighted:,}", **without_none(Covariance=method)},
        sections=[Section("differences", "Differences", blocks, Part.ESTIMATES)],
        notes=result.notes,
        python=PythonScript(fit.python_code, call),
        r=in_r.followed_by(lambda of: RCall("TukeyHSD", [_as_aov(of), terms], options)),
    )


TukeyHSD.views = Views(
    charts=lambda result: {"intervals": lambda: [_chart(result, term) for term in result.tables]},
    report=_description,
)
