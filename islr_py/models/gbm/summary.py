"""What a boosted model prints, and the call of R's ``gbm``."""

from islr_py.core.summaries import with_missingness
from islr_py.formula.rows import row_expression
from islr_py.models.gbm.fit import GbmFit
from islr_py.results.code import Code, RCall, r_value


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


def r_code(fit: GbmFit) -> RCall:
    """R's function needs two classes as 0 and 1, and has no ``subset`` argument."""
    call, classes, inputs, table = fit.call, fit.classes or (), fit.inputs, "data"
    if fit.distribution == "bernoulli" and fit.response.class_labels != ["0", "1"]:
        test = "" if classes[1] is True else f" == {r_value(classes[1], 'level')}"
        call = fit._call_with(f"as.numeric({fit.design.response}{test})")
    if inputs.subset is not None:
        rows = row_expression(inputs.subset, inputs) if isinstance(inputs.subset, str) else None
        table = "data[subset, ]" if rows is None else f"subset(data, {rows.text})"
    return call.r(package="gbm").with_arguments(data=Code(table)).without("subset")
