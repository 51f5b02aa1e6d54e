"""What is said of each check, whatever the fit: its name, its consequence and its healthy plot."""

from typing import NamedTuple


class Topic(NamedTuple):
    """``consequence`` follows if the check is flagged; ``healthy`` describes its plot if not."""

    name: str
    consequence: str
    healthy: str


TOPICS = {
    "nonlinearity": Topic(
        "Non-linearity",
        "The model is too high in some places and too low in others, so its coefficients, "
        "intervals and predictions can all mislead.",
        "A healthy plot scatters evenly about zero, with no bend or wave.",
    ),
    "correlated_errors": Topic(
        "Correlated errors",
        "Positively correlated rows hold less information than their number suggests: standard "
        "errors and p-values tend to be too small, and cross-validation too hopeful. Negative "
        "correlation tends to do the reverse.",
        "In a healthy plot about 19 bars in 20 stay within the band.",
    ),
    "nonconstant_variance": Topic(
        "Non-constant variance",
        "The estimates stay unbiased but are less precise than they could be. Standard errors "
        "and prediction intervals are too narrow in some places and too wide in others.",
        "A healthy plot is level from left to right.",
    ),
    "outliers": Topic(
        "Outliers",
        "Outliers inflate the residual variance, and so widen every interval. Look for a mistake "
        "or a missing predictor before you remove a row.",
        "In a healthy plot the points follow the line, with none far off at either end.",
    ),
    "influence": Topic(
        "Leverage and influence",
        "The estimates rest on very few rows. Check those rows, and report the fit with and "
        "without them.",
        "A healthy plot has no point that is both far to the right and far from zero.",
    ),
    "collinearity": Topic(
        "Collinearity",
        "The data cannot tell these predictors' parts apart, so their coefficients are unstable "
        "and their tests weak. Predictions for similar rows are not harmed.",
        "In a healthy plot every point is to the left of the lines at 5 and 10.",
    ),
    "separation": Topic(
        "Separation",
        "The estimates, standard errors and z tests of those coefficients only show where the "
        "fitting stopped. Likelihood ratio tests are still a guide.",
        "In a healthy plot the outcomes overlap, and no row lies far out on its own.",
    ),
    "overdispersion": Topic(
        "Overdispersion",
        "The response varies more than the family allows, so intervals are too narrow and "
        "p-values too small.",
        "Without extra variation, about 95% of the points lie within the band.",
    ),
    "equal_covariance": Topic(
        "Equal covariance",
        "The best boundary between the classes is curved, so a straight one may misclassify more "
        "rows, and its probabilities are off.",
        "In a healthy plot the bars are of similar length.",
    ),
    "overfitting": Topic(
        "Overfitting",
        "The model has learnt noise, so its training error flatters it. Quote the error on unseen "
        "rows, and see whether a simpler model does as well.",
        "In a healthy plot the two bars are of similar length.",
    ),
    "class_imbalance": Topic(
        "Class imbalance",
        "A low error rate hides that the rare class is often missed. If those misses matter, "
        "trade some false alarms for them.",
        "In a balanced plot no bar is a small fraction of the others.",
    ),
    "scaling": Topic(
        "Scaling",
        "The variables with the largest numbers decide the result and the others hardly count. "
        "That is right only if they share a unit.",
        "In a healthy plot the standard deviations are within a few times of each other.",
    ),
    "dimensionality": Topic(
        "Many predictors",
        "The model can fit noise almost as well as signal, so training figures flatter it and "
        "its estimates are unstable.",
        "A healthy fit has several rows for each column.",
    ),
}

REGRESSION_CHECKS = tuple(TOPICS)[:6]

# Reasons why the regression checks do not apply.
ONE_SURFACE = "A smoother has no separate coefficients."
NO_RESIDUALS = "A classifier has no residuals."
NO_ERRORS = "This model gives no standard errors, and shrinks or selects its coefficients."
FLEXIBLE = "This model assumes no form for the mean or the errors."
SHRUNK_CHECKS = ("nonlinearity", "correlated_errors", "outliers")
