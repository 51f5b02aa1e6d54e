"""Lessons on the quantity at the centre of each flexible model."""

import numpy as np

from islr_py.assess.teaching.arithmetic import (
    ONE,
    Arithmetic,
    Lessons,
    Number,
    lesson,
    line,
    root,
    total,
)
from islr_py.core.fit import Fit
from islr_py.data.vectors import level_label
from islr_py.models.gam.fit import GamFit
from islr_py.models.glmnet.fit import PathFit
from islr_py.models.knn.fit import KnnFit
from islr_py.models.naive_bayes.fit import NaiveBayesFit
from islr_py.models.regsubsets.fit import SubsetFit
from islr_py.models.shared.discriminant.fit import Discriminant
from islr_py.models.shared.smoother.fit import SmootherFit
from islr_py.models.svm.fit import SvmFit
from islr_py.models.tree.fit import TreeFit
from islr_py.numerics.elastic_net import Solver
from islr_py.results.document import Name, Prose
from islr_py.results.printing import label_text
from islr_py.results.readable import readable

_MOST_LINES = 6


def particular_lessons(fit: Fit) -> Lessons:
    """What this kind of model turns on, in the fit as a whole."""
    match fit:
        case Discriminant() | NaiveBayesFit():
            return _prior(fit)
        case PathFit():
            return _penalty(fit)
        case SvmFit():
            return _support_vectors(fit) | _margin(fit)
        case KnnFit():
            return _neighbourhoods(fit)
        case SmootherFit():
            return _trace(fit)
        case GamFit():
            return _curves(fit)
        case SubsetFit():
            return _subset(fit)
    return {}


def particular_row_lessons(fit: Fit, row: int) -> Lessons:
    """How this kind of model comes to its prediction for one of the rows used."""
    name = f"row {label_text(fit.frame.index[row])}"
    match fit:
        case Discriminant() | NaiveBayesFit():
            return _posterior(fit, row, name)
        case TreeFit():
            return _leaf(fit, row, name)
    return {}


def _prior(fit: Discriminant | NaiveBayesFit) -> Lessons:
    counts = np.bincount(fit.observed(fit.frame))
    n, prior = counts.sum(), fit.prior
    is_given = not np.allclose(prior, counts / n)
    symbol = "share" if is_given else "prior"
    given = ", ".join(map(readable, prior.iloc[:_MOST_LINES]))
    return lesson(
        "prior",
        "Prior probabilities",
        f"{symbol} = rows in the class / all rows",
        [
            line(f"{symbol} of {label_text(level)}", Number(size) / n, size / n)
            for level, size in zip(prior.index[:_MOST_LINES], counts, strict=False)
        ],
        "A prior is the chance of each class of ",
        Name(fit.design.response),
        " before any predictor is seen.",
        f" This fit uses the priors that you gave ({given}), not these shares." if is_given else "",
    )


def _posterior(fit: Discriminant | NaiveBayesFit, row: int, name: str) -> Lessons:
    assert fit.classes is not None
    posterior, prior = fit.predict_probabilities(fit.frame)[row], fit.prior.to_numpy()
    if len(prior) > _MOST_LINES or not prior.all():
        return {}
    best, densities = int(posterior.argmax()), posterior / prior
    products = [Number(p) * f for p, f in zip(prior, densities / densities.max(), strict=True)]
    return lesson(
        "posterior",
        f"Posterior probability of {name}",
        "posterior = prior × density / Σ (prior × density), over the classes",
        [line("posterior", products[best] / total(products), posterior[best])],
        "Bayes' theorem gives the probability of ",
        Name(f"{fit.design.response} = {level_label(fit.classes[best])}"),
        ", the likeliest class for this row. A density says how usual the row's predictors are "
        "within a class. Only their ratios matter, so the largest is shown as 1.",
    )


def _leaf(fit: TreeFit, row: int, name: str) -> Lessons:
    frame, where = fit.frame, fit.where.to_numpy()
    node = fit.structure.nodes[where[row]]
    weights, y = frame.weights_or_ones * (where == where[row]), fit.observed(frame)
    rule = fit.rules()["rule"].get(node.number, "")
    w = "" if frame.weights is None else "w "
    subject = Prose("the average of ", Name(fit.design.response))
    if fit.classes is not None:
        y, winner = y == node.winner, level_label(fit.classes[node.winner])
        subject = Prose("the share with ", Name(f"{fit.design.response} = {winner}"))
    value = node.means[node.winner if fit.classes else 0]
    return lesson(
        "leaf",
        f"Leaf of {name}",
        f"ŷ = Σ {w}y / {'Σ w' if w else 'n'}, over the training rows in the leaf",
        [line("ŷ", Number(weights @ y) / weights.sum(), value)],
        "Every row that follows the same branches",
        Prose(" (", Name(rule), ")") if rule else "",
        " gets the same prediction: ",
        subject,
        " among the training rows there.",
    )


def _penalty(fit: PathFit) -> Lessons:
    solver = Solver(fit.penalty.problem(fit.frame, "glmnet")[0])
    slopes = fit.path.coefficients[1:, fit.position][solver.used] * solver.spreads
    sizes = float(solver.lasso[solver.first :] @ np.abs(slopes)) * solver.y_scale
    squares = float(solver.ridge[solver.first :] @ slopes**2) * solver.y_scale
    alpha, lambda_, scale = fit.penalty.alpha, fit.lambda_used, solver.y_scale
    divisor, by = ("(2 s)", Number(2) * scale) if solver.is_gaussian else ("2", Number(2))
    arithmetic: Arithmetic
    if alpha == 1:
        formula, arithmetic = "Σ |b|", Number(sizes)
    elif alpha == 0:
        formula, arithmetic = f"Σ b² / {divisor}", Number(squares) / by
    else:
        formula = f"(α Σ |b| + (1 − α) Σ b² / {divisor})"
        arithmetic = Number(alpha) * sizes + (ONE - alpha) * squares / by
    value = lambda_ * (alpha * sizes + (1 - alpha) * squares / (2 * scale))
    return lesson(
        "penalty",
        "Penalty",
        f"penalty = λ × {formula}",
        [line("penalty", Number(lambda_) * arithmetic, value)],
        "The fit minimises half the mean deviance plus this charge on its slopes b",
        ", each multiplied by its column's standard deviation" if fit.penalty.standardize else "",
        ". " if fit.penalty.penalty_factor is None else ". The sums carry your penalty factors. ",
        "As in glmnet, s is the response's spread. " if solver.is_gaussian and alpha < 1 else "",
        "A larger λ shrinks the slopes, trading variance for bias",
        ", and sets some to exactly zero." if alpha else ".",
    )


def _support_vectors(fit: SvmFit) -> Lessons:
    n, place = fit.nobs(), "on or outside the tube"
    if fit.classes is not None:
        place = "on the margin or on its wrong side"
    return lesson(
        "support vectors",
        "Support vectors",
        "share = support vectors / rows",
        [line("share", Number(fit.tot_n_sv) / n, fit.tot_n_sv / n)],
        f"Only the rows {place} hold the fitted function in place: the others could move a "
        "little without changing it. A smaller cost usually makes more of them.",
    )


def _margin(fit: SvmFit) -> Lessons:
    if fit.kernel != "linear" or len(fit.classes or ()) != 2:
        return {}
    squares = float(np.sum(fit.coef().to_numpy()[1:] ** 2))
    return lesson(
        "margin",
        "Width of the margin",
        "width = 2 / √Σ w², where w are the boundary's coefficients",
        [line("width", Number(2) / root(squares), np.asarray(fit.margin_width()).item())],
        "The width of the band about the boundary between the classes of ",
        Name(fit.design.response),
        ", in the columns as the fit scaled them. The fit trades a wide band against the cost "
        "of the rows that violate it.",
    )


def _trace(fit: SmootherFit) -> Lessons:
    n = fit.nobs()
    return lesson(
        "flexibility",
        "Effective degrees of freedom",
        "df = Σ h = n × average h",
        [line("df", Number(n) * (fit.df / n), fit.df)],
        "A row's leverage h is the weight of its own response in its fitted value. In a linear "
        "model these add up to the number of coefficients, so this curve is as flexible as a "
        f"model with about {readable(fit.df)}.",
    )


def _curves(fit: GamFit) -> Lessons:
    return lesson(
        "flexibility",
        "Degrees of freedom of the curves",
        "df = straight-line columns + nonparametric df",
        [
            line(f"df of {label}", Number(len(fit.design.term_columns[str(label)])) + extra, df)
            for (label, extra), df in zip(fit.nl_df.items(), fit.df, strict=True)
        ][:_MOST_LINES],
        "Each smooth term is as flexible as this many coefficients. At 1 it is a straight line; "
        "more lets it bend, with less bias and more variance.",
    )


def _subset(fit: SubsetFit) -> Lessons:
    chosen, n = fit.criteria.iloc[fit.id - 1], Number(fit.nobs())
    size, first = int(fit.sizes[fit.id - 1]), int(fit.search.intercept)
    lost = (ONE - chosen["rsq"]) * (n - first) / (n - size - first)
    return lesson(
        "adjusted R2",
        "Adjusted R² of the chosen subset",
        "adjusted R² = 1 − (1 − R²) (n − i) / (n − d − i)",
        [line("adjusted R²", ONE - lost, chosen["adjr2"])],
        "R² always favours the largest subset, so this charges for each of the d columns; i is 1 "
        "if there is an intercept. It does not charge for the search, so it flatters the winner.",
    )


def _neighbourhoods(fit: KnnFit) -> Lessons:
    n = fit.nobs()
    return lesson(
        "flexibility",
        "Flexibility",
        "effective parameters = n / k",
        [line("effective parameters", Number(n) / fit.k, n / fit.k)],
        f"Each prediction comes from the {fit.k:,} nearest rows, so the fit is about as flexible "
        "as one with a separate value for this many neighbourhoods. A smaller k has less bias "
        "and more variance.",
    )
