"""The level and the covariance of a chart's bands and bars."""

from dataclasses import dataclass, replace

from islr_py.arguments import proportion
from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.estimates import Covariance, Estimates
from islr_py.results.charts import Chart


@dataclass(frozen=True)
class Confidence:
    """``other`` is a covariance not the model's own. ``is_asked`` if the user set either."""

    level: float = 0.95
    other: Estimates | None = None
    is_asked: bool = False

    @classmethod
    def of(cls, fit: Fit, level: float | None, vcov: Covariance) -> "Confidence":
        """From a plot's ``level=`` and ``vcov=``."""
        if vcov is not None and not has_coefficients(fit):
            raise DataError(f"{fit.title} has no coefficients, so it takes no vcov=.")
        other = fit.other_covariance(vcov) if has_coefficients(fit) else None
        is_asked = level is not None or vcov is not None
        return cls(0.95 if level is None else proportion("level", level), other, is_asked)

    @property
    def percent(self) -> str:
        """Such as "95%"."""
        return f"{100 * self.level:.6g}%"

    def limits(self, fit: Fit, rows: ModelFrame) -> tuple[Floats, Floats] | None:
        """Limits in the shape of ``response.expected``. Several classes have them only if asked."""
        if self.is_asked and has_coefficients(fit):
            return fit.expected_limits(rows, self.level, self.other)
        band = None if fit.several_classes else fit.predict_band(rows, self.level)
        if band is None and self.is_asked:
            raise DataError(f"{fit.title} has no confidence bands, so it takes no level=.")
        return None if band is None else (band[0][:, None], band[1][:, None])

    def noted(self, charts: list[Chart]) -> list[Chart]:
        """The charts, each with a line that says what was asked for."""
        errors = "" if self.other is None else f". {self.other.note}"
        note = f"{self.percent} intervals{errors}"
        noted = [replace(c, note=". ".join(filter(None, [c.note, note]))) for c in charts]
        return noted if self.is_asked else charts
