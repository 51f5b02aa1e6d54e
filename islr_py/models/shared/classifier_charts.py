"""What these classifiers' plots and reports show of their predictions."""

from collections.abc import Sequence
from functools import partial

from islr_py.core.fit import Fit
from islr_py.core.result import ChartMaker
from islr_py.inference import boundary_plots as boundaries
from islr_py.inference.effect_plots import effect_charts, effect_panels
from islr_py.models.shared.training_error import training_error
from islr_py.results.document import Headline, Section
from islr_py.results.readable import percent


def training_headline(fit: Fit) -> Headline:
    """The training error. A report adds the held-out error and its baseline."""
    return Headline("Training error", percent(training_error(fit)), "misclassified, training rows")


def prediction_makers(fit: Fit) -> dict[str | int, ChartMaker]:
    """Plots of the predictions. The boundary comes first wherever it can be drawn."""
    makers: dict[str, ChartMaker] = {
        "effects": effect_charts,
        "boundary": boundaries.boundary_charts,
    }
    order = reversed(makers) if boundaries.has_boundary(fit) else makers
    return {name: partial(makers[name], fit) for name in order}


def prediction_sections(fit: Fit, ranked: Sequence[str] = ()) -> list[Section]:
    """The effect plots, and the boundary in the first two continuous predictors of ``ranked``."""
    known = boundaries.continuous_predictors(fit.frame)
    best_first = dict.fromkeys(name for name in (*ranked, *known) if name in known)
    chosen = list(best_first)[:2]
    blocks = [
        *boundaries.boundary_panels(fit, [n for n in known if n in chosen]),
        *effect_panels(fit),
    ]
    return [Section("predictions", "What the model predicts", blocks)] if blocks else []
