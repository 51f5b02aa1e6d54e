"""The columns that scoring adds: a fit's predictions under broom's names."""

import inspect
from collections.abc import Mapping
from typing import Any

import pandas as pd

from islr_py.core.fit import Fit
from islr_py.data.vectors import level_label

_NAMES = {"fit": ".fitted", "lwr": ".lower", "upr": ".upper", "se_fit": ".se.fit"}
_UNCERTAINTY = ("interval", "se_fit", "level", "vcov")


def scores_of(fit: Any, table: pd.DataFrame, options: Mapping[str, Any]) -> dict[str, pd.Series]:
    """What ``predict`` gives with these options. Without a ``type``, the Response chooses."""
    if not isinstance(fit, Fit):
        added = fit.augment(table, **options).items()
        return {k: column for k, column in added if k not in table or not column.equals(table[k])}
    typed = inspect.signature(fit.predict).parameters.get("type")
    if typed is None or "type" in options or fit.response.scored_type is None:
        return _named(fit, fit.predict(table, **options), options.get("type"))
    predict: Any = fit.predict
    if fit.classes is None:
        return _named(fit, predict(table, type=fit.response.scored_type, **options), None)
    plain = {name: value for name, value in options.items() if name not in _UNCERTAINTY}
    scores = _named(fit, predict(table, type="class", **plain), "class")
    plain.pop("threshold", None)
    scores |= _named(fit, predict(table, type="prob", **plain), "prob")
    if asked := {name: options[name] for name in _UNCERTAINTY if name in options}:
        # A glm has errors for its mean, which is the second class's probability.
        kind = "response" if typed.default == "link" else "prob"
        limits = predict(table, type=kind, **plain, **asked)
        scores |= _named(fit, limits, "prob") if limits.ndim == 2 else {}
    return scores


def _named(fit: Fit, predicted: pd.Series | pd.DataFrame, kind: str | None) -> dict[str, pd.Series]:
    if isinstance(predicted, pd.Series):
        return {".fitted": predicted}
    is_prob = kind in ("prob", "probs", "raw", "posterior")
    names = _NAMES | ({"fit": ".prob"} if is_prob else {})
    labels: list[Any] = list(predicted.columns)
    if predicted.columns.nlevels > 1 and labels[0][0] == "fit":
        pairs = labels
    elif labels[0] == "fit" and set(labels) <= set(names) and labels != list(fit.classes or ()):
        pairs = [(part, *(fit.classes or ())[-1:]) if is_prob else (part,) for part in labels]
    else:
        pairs = [
            ("fit", *label) if isinstance(label, tuple) else ("fit", label) for label in labels
        ]
    return {
        "_".join([names[part], *map(level_label, rest)]): predicted.iloc[:, at]
        for at, (part, *rest) in enumerate(pairs)
    }
