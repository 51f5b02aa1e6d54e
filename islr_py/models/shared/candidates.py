"""What subsets, penalties and components share: a run of linear models, of which one is in use."""

from typing import Any, Self

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Fit
from islr_py.core.predictions import HeldOut, cross_validated
from islr_py.errors import quietly
from islr_py.formula.design import INTERCEPT
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs
from islr_py.formula.syntax import quote_name
from islr_py.inference.effect_plots import chosen_effect_panels
from islr_py.inference.predictor_grids import predictors_behind
from islr_py.results.code import Code
from islr_py.results.document import Block, Equation, Name, Panels, Part, Prose, Section, Tabular

_MOST_TABULATED = 40
_MOST_NAMED = 3
_MOST_EFFECTS = 6


class CandidatesFit(Fit):
    """A fit that holds several sets of coefficients. ``_folds`` are those that chose among them.

    ``_fold_means`` has each row's mean under the model in use, fitted without the row's fold.
    """

    _folds: Ints | None = None
    _fold_means: Floats | None = None

    @property
    def foldid(self) -> pd.Series | None:
        """Each row's cross-validation fold, from 1, if the fit was cross-validated."""
        return None if self._folds is None else self.frame.series(self._folds + 1)

    @property
    def r_foldid(self) -> str:
        """A line of R that defines ``foldid``, or says what it holds, if folds were given."""
        given = self.call.options.get("foldid")
        if not isinstance(given, str):
            return "" if given is None else "# foldid holds the values of fit.foldid."
        frame = self.call.r("model.frame", {"foldid": Code(quote_name(given))})
        return f'foldid <- as.integer(factor({frame}[["(foldid)"]]))'

    def fitted_again(self, formula: str | None = None, **changes: Any) -> Self:
        """Fit again with a changed formula or other arguments. Rows keep any folds given."""
        given: Any = self.call.options.get("foldid")
        n = len(self.inputs.data)
        if np.ndim(given) == 1 and np.size(given) != n and not {"data", "foldid"} & changes.keys():
            changes["foldid"] = np.full(n, np.nan)
            changes["foldid"][self.frame.positions] = self._folds
        return super().fitted_again(formula, **changes)

    def refit(self, rows: Ints) -> Self:
        """Fit again on these rows and choose afresh. Arguments tied to rows or columns follow."""
        if self.procedure:
            return super().refit(rows)
        inputs = self.inputs.resampled(self.frame.positions[rows])
        with quietly():
            changes = self._arguments_for(inputs)
            if self._folds is not None and self.call.options["foldid"] is not None:
                kept = self._folds[rows]
                changes["foldid"] = kept if np.ptp(kept) else None
            refitted: Self = self.call.again(inputs, **changes)
        return refitted

    def held_out(self) -> HeldOut | None:
        if self._folds is None or (means := self._fold_means) is None:
            return None
        k = self._folds.max() + 1
        kind = "leave-one-out" if k == len(np.unique(self.frame.positions)) else f"{k}-fold"
        values = means.copy() if self.classes is None else np.column_stack([1 - means, means])
        return HeldOut(cross_validated(f"{kind} cross-validation (as used for tuning)"), values)

    def _arguments_for(self, inputs: Inputs) -> dict[str, Any]:
        """Arguments to restate for other rows, which may lack a level and so a column."""
        raise NotImplementedError

    def _estimates_section(self, estimates: pd.Series, left: str, caveat: str) -> Section:
        """The equation, the coefficients in use, and the effect plots."""
        sizes = _per_sd(self.frame, estimates)
        leading = sizes.index[:_MOST_TABULATED]
        shown = estimates[estimates.index.isin([INTERCEPT, *leading])]
        table = pd.DataFrame({"Estimate": shown, "Per SD": sizes.reindex(shown.index)})
        cut = f" The largest {len(leading)} of {len(sizes):,} are shown."
        caption = Prose(
            "Coefficients on the data's own scale, and multiplied by their column's standard "
            f"deviation. {caveat}",
            cut if len(leading) < len(sizes) else "",
        )
        blocks: list[Block] = [Tabular(table.rename_axis("Coefficient"), caption)]
        if len(leading) == len(sizes):
            terms = [(b, None if name == INTERCEPT else str(name)) for name, b in shown.items()]
            offsets = [(1.0, node.text) for node in self.design.offsets]
            blocks.insert(0, Equation(left, [*terms, *offsets]))
        return Section(
            "estimates", "Estimates", [*blocks, *self._effect_panels(leading)], Part.ESTIMATES
        )

    def _effect_panels(self, columns: pd.Index) -> list[Panels]:
        """Effect plots of the first few predictors behind these columns."""
        design = self.design
        terms = (design.terms.labels[design.assign[design.columns.index(name)]] for name in columns)
        names = predictors_behind(self.frame, terms)[:_MOST_EFFECTS]
        caption = Prose(
            "The model's prediction as each of the predictors with the largest coefficients "
            "varies, with any others at their median or commonest level."
        )
        return chosen_effect_panels(self, names, caption)

    def _largest_sentences(self, estimates: pd.Series) -> list[Prose]:
        """A sentence on the columns that weigh most, if there are any."""
        sizes = _per_sd(self.frame, estimates).iloc[:_MOST_NAMED]
        pieces: list[str | Name] = []
        for name, size in sizes.items():
            pieces += [", ", Name(str(name)), " (positive)" if size > 0 else " (negative)"]
        lead = "Per standard deviation, the largest coefficients belong to "
        if len(sizes) == 1:
            lead = "The only slope belongs to "
        close = ". This describes association, not cause."
        return [Prose(lead, *pieces[1:], close)] if pieces else []


def _per_sd(frame: ModelFrame, estimates: pd.Series) -> pd.Series:
    """The non-zero slopes times their columns' standard deviations, from the largest down."""
    slopes = estimates[(estimates != 0) & (estimates.index != INTERCEPT)]
    spreads = frame.matrix[:, pd.Index(frame.design.columns).get_indexer(slopes.index)].std(axis=0)
    sizes: pd.Series = (slopes * spreads).sort_values(key=np.abs, ascending=False)
    return sizes
