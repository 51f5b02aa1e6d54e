"""A fit's results for each row of its table, as lazy Dask columns."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from operator import methodcaller
from typing import Any

import pandas as pd

from islr_py.arguments import refuse_unknown
from islr_py.core.lazy_predictions import lazy_prediction
from islr_py.data.partitioned import by_partition
from islr_py.errors import quietly
from islr_py.inference.linear_model import LinearModel
from islr_py.out_of_core.fit import PartitionedFit
from islr_py.out_of_core.on_rows import by_row


class LazyResults(PartitionedFit):
    """Each is worked out, when it is asked for, by the same method as in memory."""

    def _lazy(self, verb: str, *arguments: Any, **keywords: Any) -> Any:
        """A Dask column or frame, with a row for each of the table's."""
        if self.training is not None:
            return getattr(self.in_memory_class, verb)(self, *arguments, **keywords)
        return self._by_partition(methodcaller(verb, *arguments, **keywords))

    def _by_partition(self, verb: Callable[[LinearModel], Any], with_data: bool = False) -> Any:
        rows, on_rows = self.rows, self._on_rows
        with quietly():
            example = verb(on_rows(rows.specimen))
        example = pd.DataFrame(example) if isinstance(example, pd.DataFrame) else example
        work = partial(by_row, rows.reader, on_rows, verb, example)
        if not with_data:
            return by_partition(rows.table.with_columns(rows.reader.columns), work, example)
        empty = rows.table.frame._meta
        example = _beside(empty, example.iloc[:0])
        return by_partition(rows.table.frame, lambda part: _beside(part, work(part)), example)

    def predict(self, newdata: Any = None, **options: Any) -> Any:
        """As for a fit in memory. Without ``newdata``, or for a Dask frame, the result is lazy."""
        refuse_unknown(
            "predict()", options, list(signature(self.in_memory_class.predict).parameters)
        )
        if options.get("vcov") is not None:
            options["vcov"] = self.estimates_under(options["vcov"])
        if newdata is not None:
            return self.in_memory_class.predict(self, newdata, **options)
        if self.training is None and not isinstance(options.get("weights", 0), int | float | None):
            return lazy_prediction(self, "predict", self.rows.table.frame, options)
        return self._lazy("predict", **options)

    def augment(self, newdata: Any = None) -> Any:
        """Every row of the table, with the model's results beside it, as a lazy Dask frame."""
        if newdata is not None or self.training is not None:
            return super().augment(newdata)
        return self._by_partition(lambda fit: fit._augmented(fit.frame), with_data=True)

    def model_matrix(self, newdata: Any = None) -> Any:
        """As for a fit in memory. Without ``newdata`` the result is a lazy Dask frame."""
        return self._lazy("model_matrix") if newdata is None else super().model_matrix(newdata)

    def fitted(self) -> Any:
        """A lazy Dask column, missing in the rows that were not used."""
        return self._lazy("fitted")

    def residuals(self, *type: str, **options: Any) -> Any:
        """A lazy Dask column, missing in the rows that were not used."""
        return self._lazy("residuals", *type, **options)

    def hatvalues(self) -> Any:
        """Leverage, as a lazy Dask column."""
        return self._lazy("hatvalues")

    def rstandard(self, *type: str, **options: Any) -> Any:
        """Standardised residuals, as a lazy Dask column."""
        return self._lazy("rstandard", *type, **options)

    def rstudent(self) -> Any:
        """Studentised residuals, as a lazy Dask column."""
        return self._lazy("rstudent")

    def cooks_distance(self) -> Any:
        """Cook's distance, as a lazy Dask column."""
        return self._lazy("cooks_distance")

    def dffits(self) -> Any:
        """How far each row moves its own fitted value, as a lazy Dask column."""
        return self._lazy("dffits")

    def dfbetas(self) -> Any:
        """How far each row moves each coefficient, as a lazy Dask frame."""
        return self._lazy("dfbetas")

    def outlier_test(self, cutoff: float = 0.05, n_max: int = 10) -> Any:
        """As for a fit in memory, which it needs. ``check`` makes the same test in partitions."""
        cause = "outlier_test() needs the whole table in memory; check() finds outliers without it."
        return self.in_memory(cause).outlier_test(cutoff, n_max)


def _beside(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{str(name): added[name].array for name in added})
