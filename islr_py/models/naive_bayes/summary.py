"""How naive Bayes prints."""

from islr_py.core.summaries import TextSummary, with_missingness
from islr_py.models.naive_bayes.conditionals import Normal
from islr_py.models.naive_bayes.fit import NaiveBayesFit
from islr_py.results.crosstab import CrossTable
from islr_py.results.printing import matrix_text, vector_text


def fit_text(fit: NaiveBayesFit) -> str:
    """What e1071 prints."""
    tables = "\n\n".join(
        matrix_text(c.table(fit.prior.index).rename(columns={"mean": "[,1]", "sd": "[,2]"}))
        if isinstance(c, Normal)
        else repr(CrossTable(c.table(fit.prior.index)))
        for c in fit._conditionals
    )
    text = (
        f"\nNaive Bayes Classifier for Discrete Predictors\n\nCall:\n{fit.r_call}\n\n"
        f"A-priori probabilities:\nY\n{vector_text(fit.prior)}\n\n"
        f"Conditional probabilities:\n{tables}\n"
    )
    return with_missingness(text, fit.frame)


def summarise(fit: NaiveBayesFit) -> TextSummary:
    """The same, with any notes."""
    return TextSummary(fit_text(fit), fit.notes)
