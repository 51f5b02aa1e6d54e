"""The rows that a model was fitted to. Prediction does not need them; refitting and checks do."""

from dataclasses import dataclass

from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs


@dataclass(frozen=True, eq=False)
class Training:
    """The table and row arguments as they were given, and the formula evaluated on them."""

    inputs: Inputs
    frame: ModelFrame

    def using(self, *texts: str) -> "Training":
        """The same rows, keeping the columns and ``env=`` entries that these formulas name."""
        return Training(self.inputs.using(*texts), self.frame)
