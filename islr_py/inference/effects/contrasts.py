"""``contrast`` and ``regrid``: from adjusted means to comparisons among them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import as_list, flag, known_keywords, matched
from islr_py.arrays import Ints
from islr_py.errors import DataError
from islr_py.inference.effects import adjusted_means, contrast_weights
from islr_py.inference.effects.engine import Quantities
from islr_py.inference.effects.interaction_contrasts import interaction_methods, interaction_weights
from islr_py.inference.effects.means_table import by_groups
from islr_py.results.code import Code, PythonCall, PythonScript, RCall, Statement, without_none

_MOST_CONTRASTS = 200_000
_MOST_CELLS = 50_000_000
# What is left of a sum, as a share of its parts, when they cancel.
_ROUNDING = 1e-11


@known_keywords
def contrast(
    means: adjusted_means.AdjustedMeans | adjusted_means.MeansAndContrasts,
    method: str | Mapping[str, Sequence[float]] = "eff",
    *,
    ref: str | int | Sequence[str | int] | None = None,
    reverse: bool = False,
    by: adjusted_means.By = adjusted_means.SAME_GROUPS,
    simple: str | Sequence[str] | None = None,
    interaction: bool | str | list[Any] | dict[str, Any] = False,
    adjust: str | None = None,
    infer: adjusted_means.Infer = None,
    level: float | None = None,
    type: str | None = None,
) -> adjusted_means.AdjustedMeans:
    """Compare adjusted means m by weighted sums c'm, with variance c'Vc, within each by-group.

    On a log or logit scale, ``type="response"`` shows them as ratios or odds ratios.

    Parameters
    ----------
    means : the result of :func:`emmeans` or :func:`emtrends`
    method : str or dict
        "pairwise" or "revpairwise" for all pairs, "trt.vs.ctrl" for each level against a control,
        "consec" for each against the one before, "poly" for trends over evenly spaced levels, or
        "eff" for each against their average. A dict gives your own weights by name.
    ref : str or int, optional
        The control's label, or its position from 0. By default it is the first level.
    reverse : bool
        Subtract the other way round.
    by : str or list, optional
        Other groups than the means have, or None for none.
    simple : str or list, optional
        Compare these variables' levels at each combination of all the others.
    interaction : str, list or dict, optional
        Contrasts of contrasts: a family for every variable, or one for each in order or by name.
        Their weights are multiplied together, and by default they are not adjusted.
    adjust : str, optional
        "tukey", "dunnettx", "sidak", "bonferroni", "holm", "hochberg", "fdr", "BY", "scheffe",
        "mvt" or "none". Each family has R's default.
    infer, level, type
        As for the result's ``summary``.

    Notes
    -----
    Each by-group is adjusted on its own, and ``summary(by=None)`` makes them one family. A method
    that has no intervals, such as Holm's, uses Bonferroni's. Tukey's becomes Šidák's unless the
    family is all pairs.

    Examples
    --------
    >>> from islr_py import emmeans, lm, load_data
    >>> means = emmeans(lm("Sales ~ ShelveLoc + Price", load_data("Carseats")), "ShelveLoc")
    >>> contrast(means, "trt.vs.ctrl", ref="Medium").predict().round(2).to_dict()
    {'Bad - Medium': -1.86, 'Good - Medium': 3.03}
    """
    means, method = _means_of(means, "contrast"), contrast_weights.checked_method(method)
    groups = means.groups_named(by) if simple is None else _all_but(means, simple, by)
    within = means.labels.drop(columns=list(groups))
    if within.columns.empty:
        raise DataError("by= names every variable, so each group has one mean and no contrast.")
    members, is_reversed = by_groups(means.labels, groups), flag("reverse", reverse)
    if interaction is False:
        column = "contrast1" if "contrast" in groups else "contrast"
        default = contrast_weights.FAMILIES[method] if isinstance(method, str) else "none"
        families, in_python, in_r = _families(means, within, members, method, ref, is_reversed)
        parts = [{column: family} for family in families]
        matrices, leading = [family.matrix for family in families], [method]
    else:
        if ref is not None or is_reversed:
            raise DataError(
                'interaction= takes no ref= or reverse=. Choose a family such as "revpairwise" or '
                '"trt.vs.ctrlk", or put the control first with at=.'
            )
        methods = interaction_methods(method if interaction is True else interaction, within)
        default, in_python, leading = "none", {"interaction": methods}, []
        in_r, most = in_python, _most_contrasts(means) // len(members)
        crossed = [interaction_weights(methods, within.take(rows), most) for rows in members]
        matrices, parts = [each[0] for each in crossed], [each[1] for each in crossed]
    matrix = scipy.sparse.csr_array(scipy.sparse.block_diag(matrices))
    matrix = matrix[:, np.argsort(np.concatenate(members))]
    matrix.eliminate_zeros()
    firsts = np.repeat([rows[0] for rows in members], [each.shape[0] for each in matrices])
    named = means.labels[list(groups)].take(firsts).reset_index(drop=True)
    for place, column in enumerate(parts[0]):
        names = [name for part in parts for name in part[column].names]
        named.insert(place, column, adjusted_means.in_order(names))
    back = means.back_transform
    is_balanced = (np.abs(matrix.sum(axis=1)) < 1e-8 * abs(matrix).sum(axis=1)).all()
    ratios = back and is_balanced and (back if means.kind == "contrasts" else back.of_contrasts)
    shown = {"adjust": adjust, "infer": infer, "level": level, "type": type}
    given = without_none(reverse=reverse or None, **shown)
    given |= {} if groups == means.by else {"by": list(groups) or None}
    call = PythonCall("contrast", [Code("means"), *leading], given | in_python)
    return means.revised(
        quantities=_combined(means.quantities, matrix, named),
        kind="contrasts",
        header="estimate",
        back_transform=ratios or None,
        stranded_on=back.name.partition("[")[0] if back and not ratios else means.stranded_on,
        ratio_names={k: [name for part in parts for name in part[k].ratio_names] for k in parts[0]},
        pairwise_by=groups if default == "tukey" else None,
        adjust=adjust or default,
        infer=(False, True) if infer is None else infer,
        level=level,
        type=type,
        by=groups,
        python_code=PythonScript(means.python_code, Statement(call, "means")),
        r_code=means.r_code.followed_by(lambda of: RCall("contrast", [of, *leading], given | in_r)),
    )


def _all_but(
    means: adjusted_means.AdjustedMeans, simple: str | Sequence[str], by: adjusted_means.By
) -> tuple[str, ...]:
    if not (isinstance(by, str) and by == adjusted_means.SAME_GROUPS):
        raise DataError("simple= makes groups of all the other variables. Leave out by=.")
    columns = list(means.quantities.labels.columns)
    compared = [matched("simple", name, columns) for name in as_list(simple)]
    return tuple(name for name in columns if name not in compared)


def _most_contrasts(means: adjusted_means.AdjustedMeans) -> int:
    return min(_MOST_CONTRASTS, _MOST_CELLS // max(int(means.quantities.gradient.shape[1]), 1))


def _families(
    means: adjusted_means.AdjustedMeans,
    within: pd.DataFrame,
    members: Sequence[Ints],
    method: contrast_weights.Method,
    ref: Any,
    reverse: bool,
) -> tuple[list[contrast_weights.ContrastWeights], dict[str, Any], dict[str, Any]]:
    """The contrasts in each by-group, and any ``ref=`` as Python and R would have it."""
    default = contrast_weights.FAMILIES[method] if isinstance(method, str) else "none"
    if ref is not None and default != "dunnettx":
        raise DataError('ref= goes with method="trt.vs.ctrl".')
    if reverse and default in ("none", "fdr"):
        raise DataError('reverse= goes with a family of differences, such as "pairwise".')
    size = sum(contrast_weights.work_of(method, len(rows)) for rows in members)
    if size > (most := _most_contrasts(means)):
        raise DataError(
            f"{len(within):,} means have {size:,} pairs; the limit is {most:,}. Compare within "
            'groups, as in "~ a | b", or with a control, or keep fewer levels with at=.'
        )
    spellings = [
        np.array(adjusted_means.row_names(within, with_variables=named)) for named in (True, False)
    ]
    families = []
    for rows in members:
        spelt = [names[rows].tolist() for names in spellings]
        control = contrast_weights.control_positions(ref, spelt)
        families.append(contrast_weights.contrast_weights(method, spelt[0], control, reverse))
    if not control:
        return families, {}, {}
    return families, {"ref": [spelt[0][k] for k in control]}, {"ref": [k + 1 for k in control]}


@known_keywords
def regrid(means: adjusted_means.AdjustedMeans) -> adjusted_means.AdjustedMeans:
    """The means moved to the response's scale, so that their contrasts are differences there.

    The covariance follows by the delta method, and intervals become estimate ± t × SE.

    Examples
    --------
    >>> from islr_py import emmeans, glm, load_data
    >>> fit = glm("default ~ student", load_data("Default"), family="binomial")
    >>> regrid(emmeans(fit, "student")).pairs().predict().round(4).to_dict()
    {'No - Yes': -0.0139}
    """
    means = _means_of(means, "regrid")
    if (back := means.back_transform) is None:
        return means
    shown = means.revised(type="response")
    call = PythonCall("regrid", [Code("means")])
    return shown.revised(
        quantities=replace(means.quantities.transformed(back), labels=shown.labels),
        header=back.header,
        back_transform=None,
        python_code=PythonScript(means.python_code, Statement(call, "means")),
        r_code=means.r_code.followed_by(lambda of: RCall("regrid", [of])),
    )


def _combined(means: Quantities, matrix: Any, labels: pd.DataFrame) -> Quantities:
    """A contrast that the model fixes, as of parallel slopes, has no rounding error to test."""
    sums, sizes = means.combined(matrix, labels), abs(matrix)
    if sums.parameters is None:
        return sums
    is_fixed = (np.abs(sums.gradient) <= _ROUNDING * (sizes @ np.abs(means.gradient))).all(axis=1)
    is_zero = is_fixed & (np.abs(sums.raw) <= 1e-8 * (sizes @ np.abs(means.raw)))
    sums.gradient[is_fixed], sums.raw[is_zero] = 0, 0
    return sums


def _means_of(means: object, verb: str) -> adjusted_means.AdjustedMeans:
    if isinstance(means, adjusted_means.MeansAndContrasts):
        return means.emmeans
    if not isinstance(means, adjusted_means.AdjustedMeans):
        raise DataError(f'{verb}() takes adjusted means, as in {verb}(emmeans(fit, "a")).')
    return means
