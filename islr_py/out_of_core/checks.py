"""What a sample's checks cannot know: the table's own counts, and which rows are adjacent."""

from dataclasses import replace

import numpy as np

from islr_py.assess.checks.correlated_errors import Sequencing
from islr_py.assess.checks.finding import CorrectedErrors, Finding, not_assessed
from islr_py.assess.checks.residual_checks import obstacle
from islr_py.assess.checks.stand_ins import own_regression
from islr_py.assess.checks.working_regression import Regression
from islr_py.formula.inputs import PerRow
from islr_py.formula.rows import per_row
from islr_py.inference.linear_model import LinearModel
from islr_py.out_of_core.extreme_rows import with_extreme_rows
from islr_py.out_of_core.remedies import in_partitions
from islr_py.out_of_core.sample import RowSample
from islr_py.out_of_core.small_groups import small_groups
from islr_py.results.document import Prose
from islr_py.results.wording import say


def of_whole_table(
    found: dict[str, Finding],
    fit: LinearModel,
    extreme: LinearModel,
    sample: RowSample,
    order: PerRow,
) -> dict[str, Finding]:
    """The sample's findings, amended. ``extreme`` is the fit on the sample and the extreme rows."""
    found = dict(found)
    if isinstance(model := own_regression(fit), Regression):
        if model.family.is_discrete and (reason := obstacle(model)) and not model.is_exact:
            skipped = [name for name, each in found.items() if str(each.text) == str(reason)]
            found |= dict.fromkeys(skipped, not_assessed(say("large_data.few_events")))
        if (serial := found.get("correlated_errors")) and serial.verdict != "not assessed":
            found["correlated_errors"] = _in_order(serial, fit, Sequencing.of(fit, order, model))
        groups, curve = found.get("grouped_rows"), found.get("nonlinearity")
        # The rows of a group share their predictors, and so any curve that the model misses.
        if groups and groups.verdict == "ok" and not (curve and curve.verdict == "problem"):
            found["grouped_rows"] = small_groups(fit, model) or groups
    found = with_extreme_rows(found, fit, extreme, sample)
    for name in ("response", "grouped_rows", "class_imbalance"):
        if name in found and (found[name].is_flagged or name == "class_imbalance"):
            found[name] = _followed_by(found[name], say("large_data.of_sample"))
    if (groups := found.get("grouped_rows")) and groups.verdict == "ok":
        found["grouped_rows"] = _followed_by(groups, say("large_data.small_groups"))
    if "overfitting" in found:
        found["overfitting"] = not_assessed(say("large_data.no_refits"))
    if fit.n_missing:
        own, total = found["missing_data"], fit.n_missing + sample.totals["used"]
        counts = {"n_lost": fit.n_missing, "n": total, "share": fit.n_missing / total}
        text = say("large_data.missing", is_ok=not own.is_flagged, **counts)
        found["missing_data"] = replace(
            own, text=Prose(text, " ", own.text) if own.is_flagged else text
        )
    return in_partitions(found, fit)


def _followed_by(finding: Finding, sentence: Prose) -> Finding:
    return replace(finding, text=Prose(finding.text, " ", sentence))


def _in_order(own: Finding, fit: LinearModel, sequencing: Sequencing) -> Finding:
    """The sample comes in runs, so it has neighbours only in the table's own order."""
    order = sequencing.order
    if sequencing.within:
        if own.is_flagged or (np.diff(sequencing.rank) > 0).all():
            return own
    elif order is None:
        return own
    elif _is_sorted(fit, order):
        if not (own.errors and callable(own.errors.vcov)):
            return own
        # These would sort the rows by their places in the sample. Backwards serves as well.
        errors = CorrectedErrors((), "NW", '"NW"')
        return replace(own, remedy='summary(fit, vcov="NW")', errors=errors)
    names = [name for name in (sequencing.within, order) if isinstance(name, str)]
    return not_assessed(say("large_data.unsorted", names=names or ["order"]))


def _is_sorted(fit: LinearModel, order: PerRow) -> bool:
    vector = per_row(order, "order=", fit.inputs)[0].take(fit.frame.positions)
    steps = np.diff(getattr(vector, "codes", getattr(vector, "values", [])))
    return bool((steps >= 0).all() or (steps <= 0).all())
