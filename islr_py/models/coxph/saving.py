"""How a Cox model is stored: its estimates, and its baseline hazard."""

from dataclasses import replace
from typing import Any

import numpy as np

from islr_py.formula.survival import SURVIVAL_FUNCTIONS
from islr_py.models.coxph.baseline import BaselineHazard
from islr_py.models.coxph.concordance import Concordance
from islr_py.models.coxph.newton import CoxSolution
from islr_py.models.shared.saving import STATISTIC, SURVIVAL_LEARNT, decomposition
from islr_py.saving.facts import (
    Array,
    Converted,
    Facts,
    Flag,
    Flags,
    ListOf,
    Maybe,
    Real,
    Record,
    Saving,
    String,
    Whole,
    Wholes,
)


def _is_in_order(own: BaselineHazard) -> bool:
    later = np.diff(own.stratum)
    return len(own.time) > 0 and bool((np.where(later, later, np.diff(own.time)) > 0).all())


def _is_consistent(fit: Any) -> bool:
    own, n_strata = fit.baseline_hazard, max(len(fit.strata), 1)
    has_strata = bool(fit.strata) == ("strata" in fit.design.terms.grouping_kinds)
    has_sums = own.sums.shape[1] == len(fit.solution.kept) + 2
    return has_strata and has_sums and len(own.n_rows) <= n_strata == len(fit.stratum_centres)


_HAZARD: Facts = {
    "n_rows": Wholes("used_strata"),
    "strata": ("stratum", Wholes("times", below="used_strata")),
    "times": ("time", Array("times", least=0)),
    "n_risk": Array("times"),
    "n_events": ("n_event", Array("times", least=0)),
    "n_censored": ("n_censor", Array("times", least=0)),
    "sums": Array("times", "sums", finite=False),
    "references": ("reference", Array("strata", finite=False)),
}
_SOLUTION: Facts = {
    "estimable_columns": ("kept", Wholes("estimated", below="predictor_columns")),
    "coefficients": ("values", Array("estimated")),
    "covariance": Array("estimated", "estimated", finite=False),
    "unbounded": Flags("estimated"),
    "log_likelihood": ("log_lik", STATISTIC),
    "null_log_likelihood": ("null_log_lik", STATISTIC),
    "score_test": STATISTIC,
    "converged": Flag(),
}
_CONCORDANCE: Facts = {
    "value": ("concordance", STATISTIC),
    "standard_error": ("se", STATISTIC),
    "n_rows": ("n", Whole(1)),
    "strata": ListOf(String(), "shown"),
    "pairs": Converted(Array(lambda n: max(n["shown"], 1), 5), np.atleast_2d, np.asarray),
    "event": String(),
}
SAVING = Saving(
    {
        "ties": String(["efron", "breslow"]),
        "n_events": ("nevent", Whole(1)),
        "solution": Record(CoxSolution, _SOLUTION),
        "robust_covariance": Maybe(Array("estimated", "estimated", finite=False)),
        "robust_score_test": STATISTIC,
        "qr": ("basis", Maybe(decomposition())),
        "strata": ListOf(String()),
        "centres": ("centre", Array("predictor_columns")),
        "stratum_centres": Array("strata", "predictor_columns"),
        "offset_means": ListOf(Real(), 2),
        "concordance": (
            "_concordance",
            Converted(
                Record(Concordance, _CONCORDANCE),
                lambda own: own,
                lambda own: own if own.strata else replace(own, pairs=own.pairs[0]),
            ),
        ),
        "baseline_hazard": Record(
            BaselineHazard, _HAZARD, {"have its times in order": _is_in_order}
        ),
    },
    lambda fit: {"n": fit._nobs},
    {
        "have a baseline hazard for its strata and columns": _is_consistent,
        "have a survival time": lambda fit: fit.response.kind == "survival",
    },
    keeps_rows=lambda fit: (
        "the labels of its strata, "
        * bool(fit.strata)
        + "its event and censoring times and the mean predictors of those at risk (from which "
        "single rows can often be worked out)"
    ),
    specials=SURVIVAL_FUNCTIONS,
    learnt=SURVIVAL_LEARNT,
    groups_needed=["strata"],
)
