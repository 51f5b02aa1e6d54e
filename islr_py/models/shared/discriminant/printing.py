"""What MASS prints of both kinds of discriminant analysis."""

from islr_py.core.summaries import with_missingness
from islr_py.models.shared.discriminant.fit import Discriminant
from islr_py.results.printing import matrix_text, vector_text


def groups_text(fit: Discriminant) -> str:
    """The call, the priors and the classes' means."""
    call = with_missingness(f"Call:\n{fit.r_call}", fit.frame)
    return (
        f"{call}\n\nPrior probabilities of groups:\n{vector_text(fit.prior)}"
        f"\n\nGroup means:\n{matrix_text(fit.means)}"
    )
