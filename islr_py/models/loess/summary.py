"""A local regression as R prints it."""

from islr_py.core.summaries import with_missingness
from islr_py.models.loess.fit import LoessFit
from islr_py.models.shared.smoother.fit import SmootherSummary
from islr_py.results.numbers import format_number


def fit_text(fit: LoessFit) -> str:
    """What R prints for the fit itself."""
    scale = "Scale Estimate" if is_robust(fit) else "Standard Error"
    return (
        f"Call:\n{fit.r_call}\n\nNumber of Observations: {fit.nobs()} \n"
        f"Equivalent Number of Parameters: {format_number(round(fit.enp, 2))} \n"
        f"Residual {scale}: {format_number(fit.s, 4)} "
    )


def summarise(fit: LoessFit) -> SmootherSummary:
    """R's summary."""
    options, is_direct = fit.call.options, fit._surface.grid is None
    passes = f"\t    iterations = {options['iterations']}" if is_robust(fit) else ""
    gap = f"interpolate\t  typical error = {format_number(fit.interpolation_error, 2)}"
    unused = " ".join(["FALSE"] * len(fit._divisor))
    lines = [
        str(fit),
        f"Trace of smoother matrix: {format_number(round(fit.df, 2))}  "
        f"({'exact' if is_direct else 'approximate'})\n\nControl settings:",
        f"  span     :  {format_number(options['span'])} ",
        f"  degree   :  {options['degree']} ",
        f"  family   :  {options['family']}{passes}",
        f"  surface  :  {'direct' if is_direct else gap}",
        f"  normalize:  {str(options['normalize']).upper()}",
        f" parametric:  {unused}\ndrop.square:  {unused} ",
    ]
    return SmootherSummary.of(fit, with_missingness("\n".join(lines), fit))


def is_robust(fit: LoessFit) -> bool:
    """Whether outlying rows were given less weight."""
    return bool(fit.call.options["family"] == "symmetric")
