"""The call of R's ``gbm``."""

from islr_py.formula.rows import row_expression
from islr_py.models.gbm.fit import GbmFit
from islr_py.results.code import Code, RCall, r_value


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
