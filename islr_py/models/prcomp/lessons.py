"""Lessons on principal components."""

import numpy as np

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line, squared, total
from islr_py.models.prcomp.fit import PrincipalComponents
from islr_py.results.printing import label_text

_MOST_PIECES = 6


def component_lessons(fit: PrincipalComponents) -> Lessons:
    """The first component's loadings, the first row's score on it, and the shares of variance."""
    seen, loadings = fit.observations, fit.rotation.to_numpy()[:, 0]
    x, shown, rest = seen.standardised(seen.values[0]), np.s_[:_MOST_PIECES], np.s_[_MOST_PIECES:]
    squares = [squared(loading) for loading in loadings[shown]]
    products = [Number(a) * b for a, b in zip(loadings[shown], x[shown], strict=True)]
    if has_more := len(x) > _MOST_PIECES:
        squares.append(Number(loadings[rest] @ loadings[rest]))
        products.append(Number(loadings[rest] @ x[rest]))
    words = {"has_more": has_more, "names": list(seen.columns[shown])}
    words |= {"is_centred": seen.center is not None, "is_scaled": seen.scale is not None}
    lines = [line("Σ φ²", total(squares), float(loadings @ loadings))]
    lessons = lesson("loadings", "loadings", "Σ φⱼ² = 1", lines, **words)
    lines, row = [line("z", total(products), float(loadings @ x))], label_text(seen.index[0])
    lessons |= lesson("scores", "score", "z = φ₁ x₁ + φ₂ x₂ + … + φₚ xₚ", lines, row=row, **words)
    variances = fit.sdev**2
    lines = [
        line(f"PVE of {name}", Number(variance) / variances.sum(), share)
        for (name, variance), share in zip(
            variances.head(_MOST_PIECES).items(), fit.pve, strict=False
        )
    ]
    formula = "PVE = variance of the component's scores / total variance"
    return lessons | lesson("PVE", "pve", formula, lines, share=fit.pve.iloc[0], **words)
