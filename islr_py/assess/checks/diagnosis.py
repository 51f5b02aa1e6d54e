"""What is wrong with a regression, as numbers. One defect should get one verdict.

Curves are sought without the discordant rows. The other symptoms are measured twice: in the model
as it stands, and with its curves fitted and its variance evened out. What only the first shows is
a side effect, and needs no remedy of its own.
"""

from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Ints
from islr_py.assess.checks import nonconstant_variance as variance
from islr_py.assess.checks.correlated_errors import Sequencing, Serial
from islr_py.assess.checks.family_checks import allowing_for_overdispersion, dispersion_grade
from islr_py.assess.checks.finding import severity
from islr_py.assess.checks.masked_outliers import NO_ROWS, Discordant, discordant_rows
from islr_py.assess.checks.nonlinearity import Bend, missing_terms
from islr_py.assess.checks.outlier_groups import hidden_group
from islr_py.assess.checks.row_verdicts import RowVerdicts, row_verdicts
from islr_py.assess.checks.working_regression import FEWEST_DF, Regression
from islr_py.formula.frame import ModelFrame
from islr_py.results.document import Grade

_FEWEST_IN_TAILS = 3


@dataclass(frozen=True, eq=False)
class Symptoms:
    """One model's unusual rows; and without them (``trimmed``), its spread and correlation."""

    model: Regression
    trimmed: Regression
    rows: RowVerdicts
    spread: variance.Pattern | None
    serial: Serial | None
    dispersion: Grade

    @classmethod
    def of(
        cls, frame: ModelFrame, model: Regression, sequencing: Sequencing, group: Ints
    ) -> "Symptoms":
        """``group`` holds any rows that a high-breakdown fit has shown to be apart."""
        discordant = discordant_rows(model, group)
        trimmed, is_discrete = model.without(discordant.rows), model.family.is_discrete
        spread = None if is_discrete else variance.variance_pattern(frame, trimmed, sequencing)
        if wide := None if is_discrete else _wide_part(frame, model, discordant):
            spread, trimmed = wide, model
        dispersion = dispersion_grade(trimmed) if is_discrete else "ok"
        if dispersion == "caution" and len(discordant.rows) >= _FEWEST_IN_TAILS:
            # The rest vary too much as well, so the odd rows are only their tail.
            dispersion = max(dispersion, dispersion_grade(model), key=severity)
        rows = row_verdicts(model, discordant)
        return cls(model, trimmed, rows, spread, sequencing.serial(trimmed), dispersion)

    def verdict(self, check: str) -> Grade:
        """What the check of this name would say of this model."""
        if check == "overdispersion":
            return self.dispersion
        measured = {
            "nonconstant_variance": self.spread,
            "correlated_errors": self.serial,
            "outliers": self.rows.outliers,
            "influence": self.rows.influence,
        }[check]
        return "ok" if measured is None else measured.verdict


def _wide_part(frame: ModelFrame, model: Regression, odd: Discordant) -> variance.Pattern | None:
    """The pattern in all the rows, if the odd ones are only both tails of its widest part."""
    if len(odd.rows) < _FEWEST_IN_TAILS or np.ptp(np.sign(odd.t)) == 0 or odd.has_leverage.any():
        return None
    pattern = variance.variance_pattern(frame, model)
    if pattern is None or pattern.verdict != "problem":
        return None
    even = model.reweighted(variance.weight_factors(frame, model, [pattern.driver]))
    return pattern if 3 * len(discordant_rows(even).rows) <= len(odd.rows) else None


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The symptoms of the model as it stands, ``straightened``, and then ``evened`` too.

    The last two are None if the missing terms leave no residuals to judge.
    """

    curve: Bend | None
    own: Symptoms
    straightened: Symptoms | None
    evened: Symptoms | None
    drivers: list[variance.Driver]

    def remaining(self, check: str) -> Grade:
        """The verdict on what the earlier repairs would leave."""
        is_of_spread = check in ("nonconstant_variance", "overdispersion")
        repaired = self.straightened if is_of_spread else self.evened
        if repaired is None:
            return "ok"
        own, after = self.own.verdict(check), repaired.verdict(check)
        if check in ("outliers", "influence") and repaired is not self.own:
            # A repair may move a row from one of these checks to the other.
            still = np.isin(getattr(self.own.rows, check).rows, repaired.rows.flagged)
            after = repaired.rows.verdict if still.any() else "ok"
        return min(own, after, key=severity)

    def cause_of(self, check: str) -> str:
        """The check whose repair removes this symptom."""
        is_later = check not in ("nonconstant_variance", "overdispersion")
        if is_later and self.straightened and self.straightened.verdict(check) != "ok":
            is_discrete = self.own.model.family.is_discrete
            if self.evened is not self.straightened:
                return "overdispersion" if is_discrete else "nonconstant_variance"
        return "nonlinearity"

    @property
    def curve_verdict(self) -> Grade:
        """Whether a term is missing."""
        return self.curve.verdict if self.curve else "ok"

    @property
    def burden(self) -> int:
        """Two for each problem that a change of scale might mend, and one for each caution."""
        rows = max(severity(self.remaining(check)) for check in ("outliers", "influence"))
        spread = severity(self.own.verdict("nonconstant_variance"))
        return severity(self.curve_verdict) + spread + rows


def diagnose(
    frame: ModelFrame,
    model: Regression,
    sequencing: Sequencing,
    *,
    seeks_curves: bool = True,
    takes_terms: bool = True,
) -> Diagnosis:
    """Find the missing terms, if it ``seeks_curves``, and measure the other symptoms."""
    group, curve = hidden_group(frame, model), None
    if len(group) and sequencing.is_correlated(model.without(group)):
        group = NO_ROWS  # Correlated errors stray in runs.
    if seeks_curves:
        curve = missing_terms(frame, model, sequencing, group, takes_terms)
        group = curve.group if curve else group
    own = Symptoms.of(frame, model, sequencing, group)
    straightened = own
    if curve and curve.verdict != "ok":
        if curve.model.is_exact or curve.model.df < FEWEST_DF:
            return Diagnosis(curve, own, None, None, [])
        straightened = Symptoms.of(frame, curve.model, sequencing, group)
    straight, drivers = straightened.model, []
    even = straight
    if straightened.dispersion != "ok":
        even = allowing_for_overdispersion(straight)
    elif (pattern := straightened.spread) and pattern.verdict != "ok":
        drivers = variance.needed_drivers(frame, straightened.trimmed) or [pattern.driver]
        # An estimated variance would excuse a block of bad rows by widening around it.
        if len(group) == 0 or straightened.trimmed is straight:
            even = straight.reweighted(variance.weight_factors(frame, straight, drivers))
    if even is straight:
        return Diagnosis(curve, own, straightened, straightened, drivers)
    return Diagnosis(
        curve, own, straightened, Symptoms.of(frame, even, sequencing, NO_ROWS), drivers
    )
