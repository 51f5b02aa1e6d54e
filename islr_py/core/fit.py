"""What every formula model shares.

A Fit predicts from its Design and its estimates alone. The rows that it was fitted to are a
separate part, ``training``. The ``predict_...`` hooks take a ModelFrame of complete rows and return
plain arrays.
"""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd

from islr_py.arguments import number
from islr_py.arrays import Floats, Ints
from islr_py.core.call import Call
from islr_py.core.copies import copy_counts, looks_tabulated
from islr_py.core.predictions import TRAINING, HeldOut, Predictions, RowSource
from islr_py.core.procedure import Procedure, after_update, as_it_began
from islr_py.core.response import Response
from islr_py.core.result import Result, VerbAsMethod
from islr_py.core.subset_code import names_in_r, subset_in_python
from islr_py.core.summaries import one_row
from islr_py.core.training import Training
from islr_py.core.vif import variance_inflation
from islr_py.data.frames import Data, as_frame, with_row_as_table
from islr_py.data.vectors import Level, Vector
from islr_py.errors import DataError, NeedsRowsError, listing, quietly
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs
from islr_py.formula.replay import new_frame
from islr_py.formula.terms import updated_formula
from islr_py.formula.training import training_frame
from islr_py.results.code import PythonScript, RCall, RScript, Statement
from islr_py.results.document import Description, Headline, Prose, Section

_QUICK_CELLS = 500_000
_HEAVY_WEIGHT = 10


class Fit(Result):
    """A model fitted from a formula.

    ``seed`` is what a report should quote to reproduce a random fit. ``procedure`` is the search
    that chose this model, if one did; ``refit`` repeats it, so that resampling stays honest.
    """

    call: Call
    response: Response
    training: Training | None
    seed: int | None = None
    procedure: Procedure | None = None
    design: Design = field(init=False)
    _nobs: int = field(init=False)
    _is_weighted: bool = field(init=False)

    # False where probabilities cost further fits, so that resampling asks only if it needs them.
    has_free_probabilities: ClassVar[bool] = True

    # True where predictions are flat between jumps, as a tree's are, and so have no slope.
    is_step_function: ClassVar[bool] = False

    # What the predictions for the training frame are.
    fitted_rows: ClassVar[RowSource] = TRAINING

    # The arguments of ``predict`` that choose among the models which one fit holds.
    predict_choices: ClassVar[tuple[str, ...]] = ()

    # The model's arguments that smooth it when raised. Raising any other number frees it.
    simpler_when_larger: ClassVar[tuple[str, ...]] = ()

    # Cached properties that come from the rows but that predicting needs.
    _learnt: ClassVar[tuple[str, ...]] = ()
    # On a fit from a file, the GridFacts with which adjusted means do without the rows.
    grid_facts: ClassVar[Any] = None
    # On what ``sampled`` gives for a table beyond memory, the sentences that say so.
    sample_note: ClassVar[str] = ""

    avg_comparisons = VerbAsMethod()
    avg_predictions = VerbAsMethod()
    avg_slopes = VerbAsMethod()
    boot = VerbAsMethod()
    check = VerbAsMethod()
    compare = VerbAsMethod()
    confusion = VerbAsMethod()
    cv = VerbAsMethod()
    decision_boundary = VerbAsMethod()
    emmeans = VerbAsMethod()
    emtrends = VerbAsMethod()
    explain = VerbAsMethod()
    findings = VerbAsMethod()
    partial_dependence = VerbAsMethod()
    plot_predictions = VerbAsMethod()
    roc = VerbAsMethod()
    simulate = VerbAsMethod()
    test_error = VerbAsMethod()
    tukey_hsd = VerbAsMethod()

    def __post_init__(self) -> None:
        frame, is_weighted = self.frame, self.frame.weights is not None
        vars(self).update(design=frame.design, _nobs=frame.n_weighted, _is_weighted=is_weighted)
        options = self.call.options.values()
        if named := [v for v in options if isinstance(v, str) and v in self.inputs.data.columns]:
            vars(self)["training"] = self._training.using(*named)
        super().__post_init__()

    @property
    def title(self) -> str:
        """The kind of model, as a report heads it. By default, as its declaration words it."""
        subject = self.info.functions.get(self.call.function) if self.info else None
        return subject[0].upper() + subject[1:] if subject else self.call.function.__name__

    @property
    def subject(self) -> str:
        return self.design.terms.formula.text

    @property
    def classes(self) -> tuple[Level, ...] | None:
        """The response's levels if the model classifies, and None if it predicts numbers."""
        return self.response.classes

    @property
    def several_classes(self) -> list[str]:
        """The classes' labels if there are three or more, when no one probability tells all."""
        return self.response.class_labels if len(self.classes or ()) > 2 else []

    @property
    def frame(self) -> ModelFrame:
        """The rows used."""
        return self._training.frame

    @property
    def frequencies(self) -> Ints | None:
        """How many cases each row used stands for, or None unless the weights are counts."""
        counts = self.response.frequencies(self.frame)
        # A survey's weights may be whole too, but one person must not be on both sides of a split.
        is_heavy = counts is not None and counts.mean() > _HEAVY_WEIGHT
        return None if is_heavy and not looks_tabulated(self.frame) else counts

    @property
    def sample_size(self) -> int:
        """The number of rows used, or of the cases that their weights count."""
        counts = self.frequencies
        return self.frame.n_weighted if counts is None else int(counts.sum())

    @property
    def inputs(self) -> Inputs:
        """The table and the row arguments that the model was given."""
        return self._training.inputs

    @property
    def _training(self) -> Training:
        if self.training is None:
            raise NeedsRowsError
        return self.training

    @cached_property
    def n_missing(self) -> int:
        """The number of rows dropped for missing values."""
        return self.frame.n_missing

    def is_training(self, frame: ModelFrame) -> bool:
        """Whether this is the frame of the rows used."""
        return self.training is not None and frame is self.training.frame

    def without_training(self) -> Self:
        """This fit with its Design and estimates, but not its table. It can still predict."""
        if self.training is None:
            return self
        bare = object.__new__(type(self))
        names = [*(part.name for part in fields(self)), *self._learnt]
        vars(bare).update({name: getattr(self, name) for name in names})
        vars(bare).update(training=None, procedure=None)
        return bare

    def in_memory(self) -> "Fit":
        """This fit with all its rows. A table in partitions is collected, if memory can hold it."""
        return self

    def sampled(self) -> Self:
        """This fit, with rows to check and plot: all, or a sample of a table beyond memory."""
        return self

    @property
    def holds_part_of_rows(self) -> bool:
        """Whether ``frame`` has only some of the rows that the estimates come from."""
        return False

    def with_whole_table(self, findings: dict[str, Any], order: Any) -> dict[str, Any]:
        """The findings of ``check``, with what a sample could not show."""
        return findings

    def to_save(self, with_rows: bool) -> "Fit":
        """The form of this fit that a file holds."""
        return self

    @property
    def bare_inputs(self) -> Inputs:
        """``inputs``, to read their arguments and column names. The table may have no rows."""
        return self.inputs

    @property
    def n_counted(self) -> int | None:
        """The number of cases, if there are weights and they are counts."""
        weights = self.frame.weights
        is_count = self.response.weight_means == "frequency"
        return (
            int(weights.sum())
            if is_count and weights is not None and not (weights % 1).any()
            else None
        )

    def row_digests(self) -> dict[str, int]:
        """Hashes of the rows' labels, response and weights, whatever their order."""
        frame = self.frame
        weights = self.response.case_weights(frame)

        def digest(values: Any) -> int:
            rows = pd.DataFrame(np.asarray(values, np.float64) + 0.0, frame.index)[weights > 0]
            return int(pd.util.hash_pandas_object(rows).to_numpy().sum())

        parts = {"rows": np.zeros(len(frame)), "response": self.observed(frame), "weights": weights}
        return {name: digest(values) for name, values in parts.items()}

    def __str__(self) -> str:
        if self.training is None and not self._is_loaded:
            return f"{self.title}, without its rows\n\nCall:\n{self.call.python}"
        return super().__str__()

    def nobs(self) -> int:
        """The number of rows used, not counting any with zero weight."""
        return self._nobs

    @property
    def formula(self) -> str:
        """The formula as R writes it, with any dot spelt out."""
        terms = self.design.terms
        return terms.text if terms.formula.has_dot else terms.formula.text

    @property
    def r_call(self) -> RCall:
        """The call that fits the same model in R, as a summary quotes it."""
        return script.call if (script := self._declared_r()) else self.call.r()

    @property
    def r_fitting(self) -> RScript:
        """That call, after the lines that it needs. It is empty if R has no such model."""
        script = self._declared_r()
        return script and RScript(names_in_r(self.inputs) if self.training else None, script)

    def _declared_r(self) -> RScript:
        return RScript(self.info.r_code(self) if self.info and self.info.r_code else None)

    @property
    def python_code(self) -> PythonScript:
        """Python that makes this fit again, with its draws and any search, as ``fit``."""
        if self.procedure:
            return self.procedure.python.seeded(self.seed)
        rows = subset_in_python(self.inputs) if self.training else None
        return PythonScript(rows, Statement(self.call.python, "fit")).seeded(self.seed)

    @property
    def r_code(self) -> RScript:
        """The same in R."""
        code = self.procedure.r if self.procedure else self.r_fitting
        if (
            code
            and self.training
            and self.held_out() is not None
            and copy_counts(self.frame).max() > 1
        ):
            caveat = "# R lets copies of a row predict each other, so its errors are lower."
            code = RScript(caveat, code)
        return code.seeded(self.seed)

    @property
    def is_quick(self) -> bool:
        """Whether a report may refit the model ten times without being asked."""
        cells = len(self.frame) * (len(self.design.terms.terms) + 1)
        return self.procedure is None and cells <= _QUICK_CELLS

    @property
    def xlevels(self) -> dict[str, list[Level]]:
        """Each factor's levels in the rows used."""
        codings = self.design.codings.items()
        return {name: list(c.levels) for name, c in codings if isinstance(c, FactorCoding)}

    def model_matrix(self, newdata: Data | None = None) -> pd.DataFrame:
        """The model matrix of the rows used, or of new rows under the training knots and levels."""
        frame = self.frame_for(newdata)
        return frame.table(frame.matrix, self.design.columns)

    def predict(self, newdata: Data | None = None) -> pd.Series | pd.DataFrame:
        """One prediction for each row; NaN where a predictor is missing."""
        return self._prediction(self.frame_for(newdata))

    def fitted(self) -> pd.Series | pd.DataFrame:
        """The predictions for the rows used."""
        return self._prediction(self.frame)

    def residuals(self) -> pd.Series:
        """Observed minus fitted."""
        if self.classes is not None:
            raise self.not_applicable("residuals", "it predicts classes")
        return self.frame.series(self.observed(self.frame) - self.predict_mean(self.frame))

    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """Fit again with a changed formula, such as ``". ~ . - age"``, or other arguments.

        A model that ``step`` or ``tune`` chose keeps its terms or values, and remembers the
        search, unless the change replaces all that was chosen or uses only rows it never saw.
        """
        updated = self.fitted_again(formula, **changes)
        search = after_update(self, updated, formula, changes)
        if search is None:
            return updated
        with quietly():
            return updated.chosen_by(search, *search.notes)

    def fitted_again(self, formula: str | None = None, **changes: Any) -> Self:
        """As ``update``, for work that has no use for the search behind the model."""
        if formula is not None:
            changes["formula"] = updated_formula(self.design.terms, formula)
        updated: Self = self.call.again(self.inputs, **changes)
        return updated

    def without_rows(
        self, labels: Sequence[Hashable] = (), *, positions: Sequence[int] = ()
    ) -> Self:
        """Fit again without the rows that have these index labels, or 0-based data positions."""
        labels = list(labels) if pd.api.types.is_list_like(labels) else [labels]
        absent = [label for label in labels if label not in self.frame.index]
        absent += [position for position in positions if position not in self.frame.positions]
        if absent:
            raise DataError(f"The fit has no row {listing(absent)}.")
        dropped = self.frame.index.isin(labels) | np.isin(self.frame.positions, positions)
        kept = self.frame.positions[~dropped]
        if self.inputs.subset is None:
            # Incomplete rows stay in the subset, to be counted as incomplete.
            kept = np.delete(np.arange(len(self.inputs.data)), self.frame.positions[dropped])
        return self.update(subset=kept)

    def vif(self) -> pd.DataFrame:
        """Generalised variance inflation factors of the terms, det(R₁₁) det(R₂₂) / det(R)."""
        return variance_inflation(self.frame)

    def tidy(self) -> pd.DataFrame:
        """A row for each part of the model, such as a coefficient."""
        raise self.not_applicable("tidy", "it has no parts to list")

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model."""
        return one_row({"nobs": self.nobs()})

    def augment(self, newdata: Data | None = None) -> pd.DataFrame:
        """The rows used, or new rows, with the model's results beside them."""
        newdata = with_row_as_table(newdata, self.design.sources)
        frame = self.frame_for(newdata)
        table = self.inputs.data.take(frame.positions) if newdata is None else as_frame(newdata)
        added = self._augmented(frame)
        return table.assign(**{str(name): added[name].array for name in added})

    def refit(self, rows: Ints) -> Self:
        """Fit again on these positions among the rows used, learning everything afresh."""
        self.response.require_enough(self.frame, rows)
        with quietly():
            if self.procedure:
                return cast(Self, self.procedure.refit(rows))
            inputs = self.inputs.resampled(self.frame.positions[rows])
            return cast(Self, self.call.again(inputs, **self._arguments_for(rows, inputs)))

    def _arguments_for(self, rows: Ints, inputs: Inputs) -> dict[str, Any]:
        """Arguments to restate for a refit's rows, which may lack a class, a level or a fold."""
        return {}

    def recounted(self, counts: Ints) -> Self:
        """As ``refit``, with each row used standing for so many cases."""
        rows = np.flatnonzero(counts)
        inputs = as_it_began(self.procedure, self.inputs) if self.procedure else self.inputs
        inputs = replace(inputs.take(self.frame.positions[rows]), weights=counts[rows])
        again = self.procedure.repeat if self.procedure else self.call.again
        with quietly():
            return cast(Self, again(inputs))

    def baseline(self, rows: Predictions, offset: Floats | None) -> Predictions:
        """Rows with these offsets, as a model with no predictors would predict them."""
        return self.response.baseline(rows, self.frame, offset)

    def coef_of_refit(self, refit: Any) -> Any:
        """A refit's coefficients, turned where need be so that they compare with this fit's."""
        return refit.coef()

    def chosen_by(self, procedure: Procedure, *notes: str) -> Self:
        """This fit, marked as the choice of a search. Its notes are raised now."""
        training = self._training.using(*procedure.uses)
        return replace(self, training=training, procedure=procedure, notes=(*self.notes, *notes))

    def frame_for(self, newdata: Data | None, *, with_response: bool = False) -> ModelFrame:
        """The training frame, or the complete rows of new data under the same Design."""
        if newdata is None:
            return self.frame
        return new_frame(self.design, newdata, with_response=with_response)

    def frame_with(self, formula: str) -> ModelFrame:
        """The training data under another formula, read as this model reads its own."""
        inputs, kinds = replace(self.inputs, formula=formula), self.design.terms.grouping_kinds
        return training_frame(inputs, specials=self.design.specials, groupings=kinds)

    def observed(self, frame: ModelFrame) -> Any:
        """The response in each row: its value, or its position in ``classes``."""
        return self.response.observed(frame)

    def predict_mean(self, frame: ModelFrame) -> Floats:
        """A regression's prediction for each row, on the response's scale."""
        raise NotImplementedError

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        """A classifier's probabilities: a row for each row and a column for each class."""
        raise NotImplementedError

    def predict_codes(self, frame: ModelFrame, threshold: float | None = None) -> Ints:
        """Each row's position in ``classes``, or -1 where there is no prediction.

        The most probable class wins; or the second of two, if it is above the ``threshold``.
        """
        if threshold is not None and len(self.classes or ()) != 2:
            raise DataError("threshold= needs a response with two classes.")
        probabilities = self.predict_probabilities(frame)
        if threshold is None:
            codes = probabilities.argmax(axis=1)
        else:
            codes = probabilities[:, 1] > number("threshold", threshold, 0, 1)
        return np.where(np.isnan(probabilities[:, 0]), -1, codes)

    def predict_scores(self, frame: ModelFrame) -> Floats:
        """What ranks the rows for a ROC curve, higher meaning the second class."""
        return self.predict_probabilities(frame)[:, 1]

    def predict_band(self, frame: ModelFrame, level: float = 0.95) -> tuple[Floats, Floats] | None:
        """Limits for the mean, or the second class's probability, if the model has them."""
        return None

    def require_effects(self, verb: str) -> None:
        """Raise if means and effects would be wrong for this fit, and say what to use."""

    def held_out(self) -> HeldOut | None:
        """Predictions that each row had no part in, if fitting made some."""
        return None

    def _source_columns(self) -> Mapping[str, Vector]:
        return self.design.sources

    def _changed(self, **fields: Any) -> Self:
        """A copy to predict with. Unlike a new fit, it needs no training rows and does not warn."""
        changed = copy(self)
        vars(changed).update(fields)
        return changed

    def _answers(self, verb: str) -> bool:
        is_inherited = getattr(type(self), verb, None) is getattr(Fit, verb, None)
        if is_inherited and (verb == "tidy" or (verb == "residuals" and self.classes is not None)):
            return False
        return super()._answers(verb)

    def _prediction(
        self, frame: ModelFrame, type: str | None = None, threshold: float | None = None
    ) -> pd.Series | pd.DataFrame:
        return self.response.predicted(self, frame, type, threshold)

    def _augmented(self, frame: ModelFrame) -> pd.DataFrame:
        """The columns that ``augment`` adds."""
        return frame.table(self.response.augmented(self, frame))

    def description(
        self,
        headlines: Sequence[Headline],
        findings: Sequence[Prose],
        sections: Sequence[Section],
        settings: Mapping[str, str] | None = None,
    ) -> Description:
        """A Description with the facts, notes and calls that every formula model shares."""
        content = {**self._row_facts(), **(settings or {})}, headlines, findings, sections
        code = self.python_code, self.r_code, self.seed
        return Description(self.title, self.design.terms.formula.text, *content, self.notes, *code)

    def _row_facts(self) -> dict[str, str]:
        cases = {} if self.frequencies is None else {"Cases": f"{self.sample_size:,}"}
        return cases | self._training.facts()


class Classifier(Fit):
    """A model that classifies, or that does so when its response is a factor."""

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
    ) -> pd.Series | pd.DataFrame:
        """One prediction for each row; NaN where a predictor is missing.

        A classifier gives the class, or with ``type="prob"`` a column for each class. With two
        classes, ``threshold`` is the probability above which the second is chosen.
        """
        return self._prediction(self.frame_for(newdata), type, threshold)
