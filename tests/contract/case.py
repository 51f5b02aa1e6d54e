"""One way to fit one model, for the contract that every model must meet."""

import warnings
from dataclasses import dataclass, field

from islr_py import IslrWarning, load_data, set_seed


def carseats():
    """A small table with numbers, factors, text labels for rows, and several kinds of response."""
    data = load_data("Carseats").iloc[:150]
    data.index = [f"store {k}" for k in data.index]
    return data.assign(High=(data.Sales > 8).map({False: "No", True: "Yes"}))


@dataclass(frozen=True)
class Case:
    """The formula must use Price. ``exact`` is False where the fit depends on random draws."""

    model: object
    formula: str
    options: dict = field(default_factory=dict)
    exact: bool = True

    def __str__(self):
        return f"{self.model.__name__}-{self.formula.split(' ~')[0]}"

    def fit(self, data, **more):
        set_seed(1)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", IslrWarning)
            return self.model(self.formula, data, **self.options, **more)
