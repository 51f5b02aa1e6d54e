"""What a boosted model prints."""

from islr_py.core.summaries import with_missingness
from islr_py.models.gbm.fit import GbmFit


def fit_text(fit: GbmFit) -> str:
    """What R's gbm prints: the call, the loss and the numbers of trees and predictors."""
    influence = fit._leading_measure()
    best = f"The best cross-validation iteration was {fit.best_n_trees}.\n"
    text = (
        f"{fit.r_call}\n"
        f"A gradient boosted model with {fit.distribution} loss function.\n"
        f"{fit.n_trees} iterations were performed.\n{best if fit.best_n_trees else ''}"
        f"There were {len(influence)} predictors of which {(influence > 0).sum()} had "
        "non-zero influence."
    )
    return with_missingness(text, fit.frame)
