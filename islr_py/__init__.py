"""R formulas, R's numbers and diagnostic reports for statistical learning."""

from islr_py.assess import checks as _checks
from islr_py.assess import classification as _classification
from islr_py.assess import resampling as _resampling
from islr_py.assess import teaching as _teaching
from islr_py.assess.checks import *  # noqa: F403
from islr_py.assess.classification import *  # noqa: F403
from islr_py.assess.resampling import *  # noqa: F403
from islr_py.assess.teaching import *  # noqa: F403
from islr_py.data.bundled import describe_data, list_data, load_data
from islr_py.data.files import read_data
from islr_py.errors import DataError, FormulaError, IslrError, IslrWarning
from islr_py.formula.training import model_matrix
from islr_py.models import classifiers as _classifiers
from islr_py.models import ensembles as _ensembles
from islr_py.models import generalised as _generalised
from islr_py.models import selection as _selection
from islr_py.models import shrinkage as _shrinkage
from islr_py.models import smoothers as _smoothers
from islr_py.models import support_vectors as _support_vectors
from islr_py.models import trees as _trees
from islr_py.models import unsupervised as _unsupervised
from islr_py.models.classifiers import *  # noqa: F403
from islr_py.models.ensembles import *  # noqa: F403
from islr_py.models.generalised import *  # noqa: F403
from islr_py.models.linear.lm import lm
from islr_py.models.selection import *  # noqa: F403
from islr_py.models.shrinkage import *  # noqa: F403
from islr_py.models.smoothers import *  # noqa: F403
from islr_py.models.support_vectors import *  # noqa: F403
from islr_py.models.trees import *  # noqa: F403
from islr_py.models.unsupervised import *  # noqa: F403
from islr_py.numerics.draws import rnorm, runif, sample, set_seed, validation_split
from islr_py.plots.pairs import pairs
from islr_py.reporting.report import report
from islr_py.results.crosstab import table
from islr_py.results.export import to_latex, to_markdown
from islr_py.verbs import (
    add1,
    aic,
    anova,
    augment,
    bic,
    biplot,
    boot_ci,
    bptest,
    coef,
    confint,
    cooks_distance,
    cutree,
    cv_tree,
    deviance,
    dfbetas,
    dffits,
    drop1,
    dwtest,
    fitted,
    glance,
    hatvalues,
    importance,
    linear_hypothesis,
    log_lik,
    nobs,
    odds_ratios,
    outlier_test,
    plot,
    predict,
    prune_misclass,
    prune_tree,
    rate_ratios,
    residuals,
    rstandard,
    rstudent,
    screeplot,
    sigma,
    summary,
    tidy,
    update,
    vcov,
    vif,
    without_rows,
)

__all__ = [
    "DataError",
    "FormulaError",
    "IslrError",
    "IslrWarning",
    "add1",
    "aic",
    "anova",
    "augment",
    "bic",
    "biplot",
    "boot_ci",
    "bptest",
    "coef",
    "confint",
    "cooks_distance",
    "cutree",
    "cv_tree",
    "describe_data",
    "deviance",
    "dfbetas",
    "dffits",
    "drop1",
    "dwtest",
    "fitted",
    "glance",
    "hatvalues",
    "importance",
    "linear_hypothesis",
    "list_data",
    "lm",
    "load_data",
    "log_lik",
    "model_matrix",
    "nobs",
    "odds_ratios",
    "outlier_test",
    "pairs",
    "plot",
    "predict",
    "prune_misclass",
    "prune_tree",
    "rate_ratios",
    "read_data",
    "report",
    "residuals",
    "rnorm",
    "rstandard",
    "rstudent",
    "runif",
    "sample",
    "screeplot",
    "set_seed",
    "sigma",
    "summary",
    "table",
    "tidy",
    "to_latex",
    "to_markdown",
    "update",
    "validation_split",
    "vcov",
    "vif",
    "without_rows",
]
__all__ += _checks.__all__
__all__ += _teaching.__all__
__all__ += _classification.__all__
__all__ += _resampling.__all__
__all__ += _generalised.__all__
__all__ += _classifiers.__all__
__all__ += _selection.__all__
__all__ += _shrinkage.__all__
__all__ += _smoothers.__all__
__all__ += _trees.__all__
__all__ += _ensembles.__all__
__all__ += _support_vectors.__all__
__all__ += _unsupervised.__all__
