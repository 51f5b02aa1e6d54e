"""The search that chose a saved model. It is run again only when something must repeat it."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from islr_py.arrays import Ints
from islr_py.core.call import Call
from islr_py.core.procedure import Fitted, Procedure, Recipe
from islr_py.errors import DataError, NeedsRowsError, quietly
from islr_py.formula.inputs import Inputs
from islr_py.numerics.random import RandomStream, using
from islr_py.results.code import PythonScript, RScript, Statement

_CHOSEN = "# The model that a search chose."


@dataclass(frozen=True, eq=False)
class SavedSearch:
    """A Procedure. It has a ``recipe`` only if the file has both the rows and the search."""

    call: Call
    r_fitting: RScript
    notes: tuple[str, ...]
    has_rows: bool = False
    recipe: Recipe | None = None

    @cached_property
    def resumed(self) -> Procedure:
        """The search itself."""
        if not self.has_rows:
            raise NeedsRowsError
        if self.recipe is None:
            raise DataError(
                "A search chose this model, and the file could not keep that search. Refitting "
                "without it would make the model look better than it is. Run the search again."
            )
        method, inputs, options, settings = self.recipe
        package, function = importlib.import_module("islr_py"), self.call.function
        # What it chooses this time is thrown away, so it must not use up the user's draws.
        with quietly(), using(RandomStream(1)):
            if method == "step":
                start = Call.of(function, inputs, **options).again(inputs)
                chosen = package.step(start, **settings, trace=False)
            else:
                given = inputs.formula, inputs.table_for_refit()
                tuned = package.tune(function, *given, **settings, **options, **inputs.keywords())
                chosen = tuned.best_model
        search: Procedure = chosen.procedure
        return search

    @property
    def python(self) -> PythonScript:
        if self.recipe:
            return self.resumed.python
        return PythonScript(_CHOSEN, Statement(self.call.python, "fit"))

    @property
    def r(self) -> RScript:
        return self.r_fitting and RScript(_CHOSEN, self.r_fitting)

    @property
    def uses(self) -> tuple[str, ...]:
        return self.resumed.uses

    @property
    def origin(self) -> Fitted:
        return self.resumed.origin

    def refit(self, rows: Ints) -> Any:
        return self.resumed.refit(rows)

    def repeat(self, inputs: Inputs) -> Any:
        return self.resumed.repeat(inputs)

    def is_overruled(self, formula: str | None, changes: Mapping[str, Any]) -> bool:
        return self.resumed.is_overruled(formula, changes)
