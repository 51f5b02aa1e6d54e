"""What subsets, penalties and components share: a run of linear models, of which one is in use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.errors import DataError, did_you_mean, quietly
from islr_py.formula.design import INTERCEPT
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.syntax import quote_name
from islr_py.formula.training import training_frame
from islr_py.formula.values import UnseenLevelError
from islr_py.models.call import Code
from islr_py.models.effects import effect_charts, plottable_predictors
from islr_py.models.fit import Fit
from islr_py.numerics.folds import balanced_folds, checked_fold_count
from islr_py.numerics.random import stream
from islr_py.progress import progress_bar
from islr_py.results.charts import Axis, Chart, Labels, Layer, Line
from islr_py.results.document import Block, Equation, Name, Panels, Part, Prose, Section, Tabular

DEFAULT_FOLDS = 10
_MOST_TABULATED = 40
_MOST_LABELLED = 7
MOST_CURVES = 150
_MOST_NAMED = 3
_MOST_EFFECTS = 6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CandidatesFit(Fit):
    """A fit that holds several sets of coefficients. ``_folds`` are those that chose among them.

    ``_fold_means`` has each row's mean under the model in use, fitted without the row's fold.
    """

    _folds: Ints | None = None
    _fold_means: Floats | None = None

    _hooks = Fit._hooks | {"r_foldid"}

    @property
    def foldid(self) -> pd.Series | None:
        """Each row's cross-validation fold, from 1, if the fit was cross-validated."""
        return None if self._folds is None else self.frame.series(self._folds + 1)

    @property
    def r_foldid(self) -> str:
        """A line of R that defines ``foldid``, or says what it holds, if folds were given."""
        given = self.call.options.get("foldid")
        if not isinstance(given, str):
            return "" if given is None else "# foldid holds the values of fit.foldid.\n"
        frame = self.call.r("model.frame", {"foldid": Code(quote_name(given))})
        return f'foldid <- as.integer(factor({frame}[["(foldid)"]]))\n'

    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Fit again with a changed formula or other arguments. Rows keep any folds given."""
        given: Any = self.call.options.get("foldid")
        n = len(self.call.inputs.data)
        if np.ndim(given) == 1 and np.size(given) != n and not {"data", "foldid"} & changes.keys():
            changes["foldid"] = np.full(n, np.nan)
            changes["foldid"][self.frame.positions] = self._folds
        return super().update(formula, **changes)

    def refit(self, rows: Ints) -> Self:
        """Fit again on these rows and choose afresh. Arguments tied to rows or columns follow."""
        if self.procedure:
            return super().refit(rows)
        inputs = self.call.inputs.take(self.frame.positions[rows])
        with quietly():
            changes = self._arguments_for(inputs)
            if self._folds is not None and self.call.options["foldid"] is not None:
                kept = self._folds[rows]
                changes["foldid"] = kept if np.ptp(kept) else None
            refitted: Self = self.call.again(inputs, **changes)
        return refitted

    def held_out(self) -> tuple[str, Floats] | None:
        if self._folds is None or (means := self._fold_means) is None:
            return None
        k = self._folds.max() + 1
        kind = "leave-one-out" if k == len(means) else f"{k}-fold"
        values = means.copy() if self.classes is None else np.column_stack([1 - means, means])
        return f"{kind} cross-validation (as used for tuning)", values

    def _arguments_for(self, inputs: Inputs) -> dict[str, Any]:
        """Arguments to restate for other rows, which may lack a level and so a column."""
        raise NotImplementedError

    def _estimates_section(self, estimates: pd.Series, left: str, caveat: str) -> Section:
        """The equation, the coefficients in use, and the effect plots."""
        sizes = standardised(self.frame, estimates)
        largest = sizes.index[:_MOST_TABULATED]
        shown = estimates[estimates.index.isin([INTERCEPT, *largest])]
        table = pd.DataFrame({"Estimate": shown, "Per SD": sizes.reindex(shown.index)})
        cut = f" The largest {len(largest)} of {len(sizes):,} are shown."
        caption = Prose(
            "Coefficients on the data's own scale, and multiplied by their column's standard "
            f"deviation. {caveat}",
            cut if len(largest) < len(sizes) else "",
        )
        blocks: list[Block] = [Tabular(table.rename_axis("Coefficient"), caption)]
        if len(largest) == len(sizes):
            terms = [(b, None if name == INTERCEPT else str(name)) for name, b in shown.items()]
            offsets = [(1.0, node.text) for node in self.design.offsets]
            blocks.insert(0, Equation(left, [*terms, *offsets]))
        return Section("Estimates", [*blocks, *self._effect_panels(largest)], Part.ESTIMATES)

    def _effect_panels(self, columns: pd.Index) -> list[Panels]:
        """Effect plots of the first few predictors behind these columns."""
        design, known = self.design, set(plottable_predictors(self.frame))
        terms = (design.terms.terms[design.assign[design.columns.index(name)]] for name in columns)
        nodes = [design.terms.variables[label] for term in terms for label in term]
        names = [name for name in design.sources_of(*nodes) if name in known][:_MOST_EFFECTS]
        caption = Prose(
            "The model's prediction as each of the predictors with the largest coefficients "
            "varies, with any others at their median or commonest level."
        )
        try:
            return [Panels(effect_charts(self, names), caption)] if names else []
        except UnseenLevelError:
            return []  # Typical values can form a cell of interaction(a, b) that no row has.

    def _largest_sentences(self, estimates: pd.Series) -> list[Prose]:
        """A sentence on the columns that weigh most, if there are any."""
        sizes = standardised(self.frame, estimates).iloc[:_MOST_NAMED]
        pieces: list[str | Name] = []
        for name, size in sizes.items():
            pieces += [", ", Name(str(name)), " (positive)" if size > 0 else " (negative)"]
        lead = "Per standard deviation, the largest coefficients belong to "
        if len(sizes) == 1:
            lead = "The only slope belongs to "
        close = ". This describes association, not cause."
        return [Prose(lead, *pieces[1:], close)] if pieces else []


def standardised(frame: ModelFrame, estimates: pd.Series) -> pd.Series:
    """The non-zero slopes times their columns' standard deviations, from the largest down."""
    slopes = estimates[(estimates != 0) & (estimates.index != INTERCEPT)]
    spreads = frame.matrix[:, pd.Index(frame.design.columns).get_indexer(slopes.index)].std(axis=0)
    sizes: pd.Series = (slopes * spreads).sort_values(key=np.abs, ascending=False)
    return sizes


def require_predictors(frame: ModelFrame, y: Floats, model: str) -> None:
    """Refuse data in which no predictor, or the response, varies among the rows that count."""
    counted = slice(None) if frame.weights is None else frame.weights > 0
    x = frame.predictor_matrix[counted]
    if not (x != x[0]).any():
        raise DataError(f"{model}() needs at least one predictor that varies in the rows used.")
    if np.ptp(y[counted]) == 0:
        raise DataError(f"{frame.design.response} is constant, so {model}() has nothing to fit.")
    if max(x.max(), -x.min(), np.abs(y).max()) > 1e150:
        raise DataError("The values are too large to square. Rescale the columns.")


def named_columns(frame: ModelFrame, argument: str, names: str | Sequence[str]) -> list[int]:
    """The positions among the predictor columns of these columns, or of these terms' columns."""
    design = frame.design
    known = {t: (at - design.terms.intercept).tolist() for t, at in design.term_columns.items()}
    known |= {column: [at] for at, column in enumerate(frame.predictor_columns)}
    positions: list[int] = []
    for name in names if pd.api.types.is_list_like(names) else [names]:
        if not isinstance(name, str) or name not in known:
            raise DataError(
                f"{argument}= takes the names of terms or columns, and {name!r} is neither."
                + did_you_mean(str(name), known)
            )
        positions += known[name]
    return sorted(set(positions))


def columns_for(inputs: Inputs) -> tuple[str, ...]:
    """The predictor columns that a formula makes from these rows."""
    return training_frame(inputs).predictor_columns


def chosen_folds(
    inputs: Inputs, frame: ModelFrame, nfolds: int | None, foldid: PerRow, seed: int | None
) -> Ints:
    """Each row's fold, from 0: those given, or else those that ``cv.glmnet`` would draw."""
    if foldid is not None:
        return given_folds(inputs, frame, foldid)
    n = len(frame)
    k = checked_fold_count("nfolds", min(DEFAULT_FOLDS, n) if nfolds is None else nfolds, n)
    return balanced_folds(n, k, stream(seed))


def given_folds(inputs: Inputs, frame: ModelFrame, foldid: Any) -> Ints:
    """Folds from 0, given a column's name or a label for each row of the data or each row used."""
    if isinstance(foldid, str):
        if foldid not in inputs.data.columns:
            hint = did_you_mean(foldid, inputs.data.columns)
            raise DataError(f"foldid= names {foldid!r}, which is not a column.{hint}")
        foldid = inputs.data[foldid]
    if np.ndim(foldid) != 1:
        raise DataError("foldid= needs one label for each row. For a number of folds, omit it.")
    is_for_rows_used = (
        foldid.index.equals(frame.index)
        if isinstance(foldid, pd.Series)
        else len(foldid) == len(frame) != len(inputs.data)
    )
    labels = np.asarray(foldid if is_for_rows_used else inputs.aligned(foldid, "foldid="))
    folds, names = pd.factorize(labels if is_for_rows_used else labels[frame.positions], sort=True)
    if (folds < 0).any():
        raise DataError(f"foldid= is missing for row {frame.index[folds < 0][0]}.")
    if len(names) < 2:
        raise DataError("foldid= puts every row in one fold. It needs at least two.")
    return folds


def each_fold(folds: Ints) -> Iterator[Mask]:
    """Each fold's rows in turn, with a progress bar if the work turns out to be long."""
    k = int(folds.max()) + 1
    with progress_bar(k, "Cross-validating") as bar:
        for fold in range(k):
            yield folds == fold
            bar.update()


def mean_and_error(losses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean of the rows of ``losses``, and √(weighted variance / (rows - 1))."""
    losses, weights = losses[weights > 0], weights[weights > 0]
    mean = np.average(losses, axis=0, weights=weights)
    spread = np.average((losses - mean) ** 2, axis=0, weights=weights)
    return mean, np.sqrt(spread / max(len(losses) - 1, 1))


def path_chart(
    frame: ModelFrame, slopes: Floats, x: Floats, axis: Axis, marks: Sequence[Layer]
) -> Chart:
    """A curve for each row of ``slopes``, per standard deviation. The largest are labelled."""
    curves = slopes * frame.predictor_matrix.std(axis=0)[:, None]
    reach = np.abs(curves).max(axis=1)
    drawn = np.argsort(-reach, kind="stable")[: min(np.count_nonzero(reach), MOST_CURVES)]
    layers: list[Layer] = [
        Line(x, curves[j], colour="muted", thin=True) for j in drawn[_MOST_LABELLED:]
    ]
    for colour, j in enumerate(drawn[:_MOST_LABELLED]):
        name = frame.predictor_columns[j]
        layers.append(Line(x, curves[j], colour=colour, markers=len(x) == 1))
        layers.append(Labels(x[-1:], curves[j, -1:], [name], colour=colour))
    if span := float(np.ptp(x)):
        # The labels need room beyond the curves' ends.
        axis = replace(axis, limits=(x.min() - 0.03 * span, x.max() + 0.25 * span))
    alt = f"Each standardised coefficient against {axis.label}."
    return Chart("Coefficient paths", axis, Axis("Coefficient × SD"), [*layers, *marks], alt=alt)
