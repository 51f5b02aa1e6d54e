"""What can spoil a generalised linear fit: separation, non-convergence and overdispersion."""

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.errors import count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.inference import long_factor_hazards as hazards
from islr_py.inference.aliasing import dependence_notes
from islr_py.inference.family_outcome import Outcome
from islr_py.inference.separation import separated_levels, separating_terms
from islr_py.numerics.families import Binomial, Family, Poisson
from islr_py.numerics.irls import Iterated
from islr_py.numerics.separation import Separation
from islr_py.results.readable import readable

IF_SEPARATED = "Use confint() and anova(type=2), merge rare levels, or fit ridge()."
_OVERDISPERSED = 1.5
_BEYOND_CHANCE = 4.0


def hazard_notes(
    frame: ModelFrame,
    outcome: Outcome,
    family: Family,
    result: Iterated,
    separation: Separation | None,
) -> list[str]:
    """All the notes of a fit."""
    notes = [*frame.notes, *outcome.notes, *dependence_notes(result.solution, frame.design.columns)]
    notes += hazards.absorbed_notes(frame, result.solution)
    notes += hazards.small_level_notes(hazards.level_size(frame, outcome, family, separation))
    kept = result.solution.kept
    if separation and (levels := hazards.separated_levels_alone(frame, kept, separation)):
        notes.append(hazards.separated_levels_note(frame.design.response, family, levels))
    elif separation is not None:
        sides = family.sides(outcome.y)
        cause = separation_text(frame, family, kept, separation, sides)
        notes.append(f"{cause} {IF_SEPARATED}")
    ending = result.iterations, result.converged, result.at_boundary
    notes += iteration_notes(family, *ending, separation is not None)
    df = frame.n_weighted - result.solution.rank
    if df == 0 and family.estimates_dispersion:
        notes.append("There are as many coefficients as rows, so nothing can be tested.")
    elif df and outcome.classes is None and not family.estimates_dispersion:
        sums = dispersion_sums(frame, outcome, family, result.mean)
        notes += overdispersion_notes(frame.design.response, family, sums, result.solution.rank)
    return notes


def iteration_notes(
    family: Family, iterations: int, converged: bool, at_boundary: bool, is_separated: bool
) -> list[str]:
    """Notes on an iteration that did not converge, or that ended at the edge of the means."""
    notes = []
    if not converged:
        advice = (
            "The separation is the cause."
            if is_separated
            else "The estimates and tests are unreliable. Raise maxit=, or simplify the model."
        )
        steps = count(iterations, "iteration")
        notes.append(f"The fit did not converge in {steps}. {advice}")
    if at_boundary:
        notes.append(
            f"The {family.link.name} link has pushed a fitted mean to the edge of its range, "
            f'so standard errors and tests are unreliable. Try link="{family.safest_link}".'
        )
    return notes


def separation_text(
    frame: ModelFrame, family: Family, kept: Ints, separation: Separation, sides: Floats
) -> str:
    """Which terms separate which rows, and which estimates that spoils."""
    design, terms = frame.design, separating_terms(frame, kept, separation, sides)
    kind = "Complete" if separation.is_complete else "Quasi-complete"
    rows = "every row" if separation.is_complete else count(int(separation.rows.sum()), "row")
    ending = "s" if len(terms) == 1 else ""
    if isinstance(family, Binomial):
        cause = f"predict{ending} {design.response} perfectly in {rows}"
    else:
        cause = f"pick{ending} out {rows} in which {design.response} is always 0"
    if levels := separated_levels(frame, terms, separation.rows):
        cause += f", those where {listing(terms)} is {levels}"
    columns = listing(design.columns[column] for column in kept[separation.undetermined])
    return (
        f"{kind} separation: {listing(terms)} {cause}. There is no finite estimate for {columns}, "
        "so the values, errors and tests shown there mean nothing."
    )


def dispersion_sums(frame: ModelFrame, outcome: Outcome, family: Family, mean: Floats) -> Floats:
    """Pearson's X², the cases, and Dean's score with its variance. Each is a sum over the rows."""
    is_binomial = isinstance(family, Binomial)
    # Weights count repeated rows, unless they are the trials behind a proportion.
    trials, repeats = np.ones(len(frame)), frame.weights_or_ones
    if is_binomial and outcome.trials is None:
        trials, repeats = np.where(repeats > 0, repeats, 1), np.sign(repeats)
    elif outcome.trials is not None:
        trials = np.maximum(outcome.trials, 1)
    gaps, variances = trials * (outcome.y - mean), trials * family.variance(mean)
    # One event where few are expected inflates X², but not Dean's (1992) score statistic.
    skew = 1 - 2 * mean * is_binomial
    excess = repeats @ (gaps**2 - variances - skew * gaps)
    variance = 2 * repeats @ (variances**2 * (1 - is_binomial / trials)).clip(0)
    return np.array([repeats @ (gaps**2 / variances), repeats.sum(), excess, variance])


def overdispersion_notes(response: str, family: Family, sums: Floats, rank: int) -> list[str]:
    """A note if Pearson's X² is both well above its degrees of freedom and beyond chance."""
    if not isinstance(family, Binomial | Poisson):
        return []
    pearson, cases, excess, variance = sums.tolist()
    df, chance, is_binomial = cases - rank, np.sqrt(variance), isinstance(family, Binomial)
    if df <= 0 or pearson < _OVERDISPERSED * df or not 0 < _BEYOND_CHANCE * chance < excess:
        return []
    better = 'family="quasibinomial"' if is_binomial else 'family="quasipoisson" or glm_nb()'
    return [
        f"Overdispersion: {response} varies {readable(pearson / df, 2)} times as much "
        f"as the {family.name} family allows, so the usual standard errors and p-values are too "
        f"small. Use {better}."
    ]
