"""Which checks there are, and where the words on each are found."""

from functools import partial

from islr_py.arguments import one_of
from islr_py.core.model_info import ModelInfo, Topic
from islr_py.errors import DataError
from islr_py.results.wording import built_in, say

_OF_THE_ERRORS = ("correlated_errors", "nonconstant_variance", "outliers")
REGRESSION_CHECKS = ("nonlinearity", *_OF_THE_ERRORS, "influence", "collinearity")
SHRUNK_CHECKS = ("nonlinearity", "correlated_errors", "outliers")
# A model's own checks are listed between these two.
OF_FORM = (*REGRESSION_CHECKS, "separation", "overdispersion", "small_levels", "equal_covariance")
OF_USE = ("overfitting", "class_imbalance", "scaling", "dimensionality")
# Any model gets those of these that it can.
OF_DATA = ("response", "grouped_rows", "missing_data")

# Reasons why the regression checks do not apply.
ONE_SURFACE = partial(say, "checks.skipped.one_surface")
NO_RESIDUALS = partial(say, "checks.skipped.classifier")
NO_ERRORS = partial(say, "checks.skipped.no_errors")
FLEXIBLE = partial(say, "checks.skipped.flexible")


def topic_of(check: str, info: ModelInfo) -> Topic:
    """What is said of one of a model's checks, in the wording now in use."""
    if check in info.assumptions.topics:
        return info.assumptions.topics[check]
    return Topic(*(str(say(name)) for name in sentence_names(check, info)))


def sentence_names(check: str, info: ModelInfo) -> list[str]:
    """A check is worded in the file named for the model, or if it is shared, in checks.toml."""
    file = info.assumptions.wording or next(iter(info.functions)).__name__
    if check in OF_FORM + OF_USE + OF_DATA and not _is_worded(f"{file}.{check}.name"):
        file = "checks"
    return [f"{file}.{check}.{part}" for part in Topic._fields]


def refuse_unknown_checks(info: ModelInfo) -> None:
    """Refuse a declaration with no checks, or with one that cannot be run or has no words."""
    assumptions = info.assumptions
    if not assumptions.checks and not assumptions.own:
        raise DataError('Assumptions() must name some checks. Any model can have "overfitting".')
    for check in assumptions.checks:
        one_of("checks", check, [*OF_FORM, *OF_USE, *OF_DATA, *assumptions.own])
    for check in assumptions.own.keys() - assumptions.topics.keys():
        if not all(map(_is_worded, sentence_names(check, info))):
            raise DataError(
                f"The check {check!r} has no words. Give Assumptions() "
                f"topics={{{check!r}: Topic(name, consequence, healthy)}}."
            )


def _is_worded(name: str) -> bool:
    try:
        built_in(name)
    except (OSError, KeyError):
        return False
    return True
