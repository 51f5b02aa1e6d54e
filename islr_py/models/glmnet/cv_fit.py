"""A penalised path whose penalty was chosen by cross-validation."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import Floats, Ints
from islr_py.core.call import Call
from islr_py.core.result import ChartMakers
from islr_py.core.summaries import one_row
from islr_py.errors import quietly
from islr_py.formula.inputs import Inputs
from islr_py.models.glmnet import report as path_report
from islr_py.models.glmnet import summary as path_text
from islr_py.models.glmnet.cross_validation import Curve
from islr_py.models.glmnet.fit import PathFit
from islr_py.results.tables import Table

_NAMED_PENALTIES = {
    f"{prefix}{rule}": rule for prefix in ("lambda_", "lambda.", "") for rule in ("min", "1se")
}


class ValidatedPathFit(PathFit):
    """The result of ``cv_glmnet``. ``s=`` may be "lambda_min" or, by default, "lambda_1se"."""

    curve: Curve

    @property
    def name(self) -> str:
        """The measure of error."""
        return self.curve.name

    @property
    def cvm(self) -> Floats:
        """The mean cross-validated error at each penalty."""
        return self.curve.mean.copy()

    @property
    def cvsd(self) -> Floats:
        """The standard error of ``cvm``."""
        return self.curve.error.copy()

    @property
    def cvup(self) -> Floats:
        """``cvm + cvsd``."""
        return self.curve.mean + self.curve.error

    @property
    def cvlo(self) -> Floats:
        """``cvm - cvsd``."""
        return self.curve.mean - self.curve.error

    @property
    def nzero(self) -> Ints:
        """The number of non-zero slopes at each penalty."""
        return self.df

    @property
    def lambda_min(self) -> float:
        """The penalty with the best ``cvm``."""
        return float(self.path.lambdas[self.curve.positions["min"]])

    @property
    def lambda_1se(self) -> float:
        """The largest penalty whose ``cvm`` is within one standard error of the best."""
        return self.lambda_used

    @property
    def index(self) -> dict[str, int]:
        """The positions, from 0, of ``lambda_min`` and ``lambda_1se`` in ``lambda_``."""
        return self.curve.positions

    @property
    def glmnet_fit(self) -> PathFit:
        """The path on all the rows, as ``glmnet`` returns it."""
        from islr_py.models.glmnet.ridge_and_lasso import glmnet

        call = Call.of(glmnet, self.inputs, alpha=self.penalty.alpha, **self.penalty.options())
        shared = {name: getattr(self, name) for name in ("training", "response", "penalty", "path")}
        with quietly():
            return PathFit(call=call, notes=self.notes, **shared)

    @property
    def chooser(self) -> str:
        return "cross-validation and the one-standard-error rule"

    @cached_property
    def position(self) -> int:
        """Where ``lambda_1se`` is."""
        return self.curve.positions["1se"]

    @property
    def is_quick(self) -> bool:
        return False

    def __str__(self) -> str:
        return path_text.printed_choice(self)

    def tidy(self) -> pd.DataFrame:
        """A row for each penalty, with broom's columns."""
        headers = ["lambda", "estimate", "std.error", "conf.low", "conf.high", "nzero"]
        columns = [self.lambda_, self.cvm, self.cvsd, self.cvlo, self.cvup, self.nzero]
        return Table.of(pd.DataFrame(dict(zip(headers, columns, strict=True))))

    def glance(self) -> pd.DataFrame:
        """The two chosen penalties, with broom's columns."""
        chosen = {"lambda.min": self.lambda_min, "lambda.1se": self.lambda_1se}
        return one_row({**chosen, "nobs": self.nobs()})

    def _coefficients(self, s: Any) -> tuple[Floats, list[Any] | None]:
        if isinstance(s, list | tuple) and any(isinstance(each, str) for each in s):
            return np.hstack([self._coefficients(each)[0] for each in s]), list(s)
        if s is not None and not isinstance(s, str):
            return super()._coefficients(s)
        rule = "1se" if s is None else _NAMED_PENALTIES[one_of("s", s, _NAMED_PENALTIES)]
        return self.path.coefficients[:, [self.curve.positions[rule]]], None

    def _arguments_for(self, inputs: Inputs) -> dict[str, Any]:
        nfolds = min(self.call.options["nfolds"], len(inputs.data))
        return {**super()._arguments_for(inputs), "nfolds": nfolds}

    def _own_charts(self) -> ChartMakers:
        return {"cv": partial(path_report.validation_charts, self), **super()._own_charts()}
