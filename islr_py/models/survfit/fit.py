"""``survfit``: Kaplan-Meier curves by group, or a Cox model's curves for new rows."""

from contextlib import suppress

from islr_py.arguments import known_keywords, one_of, proportion
from islr_py.core.call import Call
from islr_py.core.cluster_term import with_cluster
from islr_py.core.result import Result
from islr_py.core.survival import SURVIVAL_READING, clusters_of
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import DataError, quietly
from islr_py.formula.inputs import Env, PerRow
from islr_py.inference.covariance import FEW_CLUSTERS
from islr_py.models.shared.curves.result import SurvivalCurves
from islr_py.models.survfit.groups import GroupedTimes, OfGroups
from islr_py.models.survfit.survdiff import LogRankTest, survdiff
from islr_py.numerics.kaplan_meier import CONF_TYPES
from islr_py.results.wording import say

TITLE = "Kaplan-Meier estimate"


class KaplanMeier(SurvivalCurves, OfGroups):
    """The result of ``survfit`` for a formula: a curve for each group."""

    def _log_rank(self) -> LogRankTest | None:
        """The test of these curves, if ``survdiff`` can make one."""
        frame, inputs = self._rows.training.frame, self.inputs
        if frame.weights is None and not frame.groups:
            with suppress(DataError), quietly():
                return survdiff(inputs.formula, inputs.data, **inputs.keywords())
        return None

    def _log_rank_p(self) -> float:
        if (test := self._log_rank()) is None:
            raise DataError(
                "pval= needs two or more curves with no weights, clusters, strata or start times. "
                "Use survdiff(), or the tests of coxph()."
            )
        return test.p_value


@known_keywords
def survfit(
    formula: str | Result,
    data: Data | None = None,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    cluster: PerRow = None,
    env: Env = None,
    conf_type: str = "log",
    conf_int: float = 0.95,
    newdata: Data | None = None,
) -> SurvivalCurves:
    """Kaplan-Meier survival curves: S(t) = Π (1 − events / at risk), over the times up to t.

    ``survfit(fit, newdata)`` gives instead the curves that a Cox model predicts for new rows.

    Parameters
    ----------
    formula : str
        ``"Surv(time, status) ~ 1"`` for one curve, or ``"~ a + b"`` for one in each combination.
    data, subset, env
        As for ``lm``.
    weights : column name or array, optional
        Whole numbers count cases. Any others are sampling weights, with robust standard errors.
    cluster : column name or array, optional
        Which rows belong together, such as a subject's. The standard errors are then robust.
    conf_type : {"log", "log-log", "plain", "logit", "none"}
        The scale on which the intervals are symmetric.
    conf_int : float
        Their level.

    Returns
    -------
    SurvivalCurves
        ``.time``, ``.n_risk``, ``.n_event``, ``.n_censor``, ``.surv``, ``.lower``, ``.upper`` and
        ``.cumhaz`` run through all the curves, whose lengths are in ``.strata``. ``median`` and
        ``quantile`` give the times by which a share has had the event.

    Notes
    -----
    These follow R. ``.std_err`` and the ``std.error`` of ``tidy`` are for log S, unless they are
    robust; the summary's is for S. If a curve ends flat at exactly a half, the printed median is
    where that part starts, while ``median`` and ``quantile`` give its middle. With start times,
    ``summary(times=)`` gives the number at risk at the next time in the data, while the plot and
    the report give the true number. The restricted mean's error is never robust.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = survfit("Surv(time, status) ~ sex", load_data("BrainCancer"))
    >>> fit.summary(times=20).surv.round(3).tolist()
    [0.777, 0.649]
    """
    one_of("conf_type", conf_type, CONF_TYPES)
    conf_int = proportion("conf_int", conf_int)
    if isinstance(formula, Result):
        if not hasattr(type(formula), "survfit"):
            raise formula.not_applicable("survfit", "it takes a formula, or a coxph() fit")
        unwanted = subset, weights, cluster, env, None if data is None else newdata
        if any(value is not None for value in unwanted):
            raise DataError("With a fit, survfit() takes one table of new rows and its intervals.")
        rows = newdata if data is None else data
        predicted: SurvivalCurves = formula.survfit(rows, conf_type=conf_type, conf_int=conf_int)  # type: ignore[attr-defined]
        return predicted
    if data is None or newdata is not None:
        raise DataError("survfit() takes a formula and data=, or a coxph() fit and newdata=.")
    formula, env = with_cluster(formula, data, cluster, env)
    training = Training.of(formula, data, subset, weights, env, **SURVIVAL_READING)
    call = Call.of(survfit, training.inputs, conf_type=conf_type, conf_int=conf_int)
    return curves_by_group(GroupedTimes.of(training, "survfit", by_strata=True), call)


def curves_by_group(grouped: GroupedTimes, call: Call) -> KaplanMeier:
    """The curves, with the intervals that the call asks for, or else the usual ones."""
    frame = grouped.training.frame
    is_sampled, has_start = bool((frame.weights_or_ones % 1).any()), grouped.response.has_start
    clusters = clusters_of(frame) if is_sampled or grouped.is_clustered else None
    is_unsure = is_sampled and has_start and not grouped.is_clustered
    notes = [str(say("survfit.notes.rows_as_subjects"))] * is_unsure
    if grouped.is_clustered and (n := grouped.fewest_clusters()) < FEW_CLUSTERS:
        notes.append(str(say("survfit.notes.few_clusters", n=n)))
    return KaplanMeier(
        _curves=grouped.curves(frame.weights, clusters),
        conf_type=call.options.get("conf_type", "log"),
        conf_int=call.options.get("conf_int", 0.95),
        event=grouped.response.event,
        design=frame.design,
        r_call=grouped.r_call(call),
        n_missing=frame.n_missing,
        _heading=grouped.heading(TITLE, call),
        call=call,
        _rows=grouped,
        notes=(*grouped.notes, *notes),
    )
