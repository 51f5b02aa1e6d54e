"""What a BART model prints."""

import numpy as np

from islr_py.core.summaries import with_missingness
from islr_py.models.bart.fit import BartFit
from islr_py.models.shared.ensemble import EnsembleSummary
from islr_py.results.numbers import format_number


def fit_text(fit: BartFit) -> str:
    """The call, the length of the chain and, for a numeric response, σ."""
    schedule = fit._chain.schedule
    kept = f"{fit.ndpost} kept from {schedule.sweeps} sweeps, after {schedule.nskip} skipped"
    lines = [
        f"\nCall:\n{fit.call.r()}\n",
        f"{fit.title}{'' if fit.classes is None else ', with a probit link'}",
        f"Trees: {fit.ntree}",
        f"Draws: {kept}",
    ]
    if fit.classes is None:
        low, high = (format_number(q, 4) for q in np.quantile(fit._sigmas, [0.025, 0.975]))
        lines.append(f"Sigma: {format_number(fit.sigma(), 4)} (95% from {low} to {high})")
    return with_missingness("\n".join(lines), fit.frame)


def summarise(fit: BartFit) -> EnsembleSummary:
    """The chain, σ, and each variable's importance."""
    table = fit.importance()
    return EnsembleSummary(f"{fit}\n\nVariable importance:\n{table!r}", fit.notes, table)
