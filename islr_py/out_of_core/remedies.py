"""The checks' remedies, changed where they would need the whole table in memory."""

import re
from dataclasses import replace

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding
from islr_py.inference.capabilities import has_family
from islr_py.inference.linear_model import LinearModel
from islr_py.results.document import Prose
from islr_py.results.wording import say

_IN_PARTITIONS = re.compile(r"(anova|augment|glm|lm|summary|update)\(")
_NEEDS_ROWS = re.compile(r"\b(ordered_rows\(|variance_weights\(|fit\.inputs\.)")
_SETTING = re.compile(r"\bfit\.inputs\.(contrasts|env)\b")


def in_partitions(found: dict[str, Finding], fit: LinearModel) -> dict[str, Finding]:
    """A side effect keeps the remedy of its cause."""
    own = {name: _workable(name, each, fit) for name, each in found.items() if not each.cause}
    traced = {
        name: replace(each, remedy=source.remedy, kind=source.kind, names_rows=source.names_rows)
        for name, each in found.items()
        if (source := own.get(each.cause or ""))
    }
    return found | own | traced


def _workable(name: str, finding: Finding, fit: LinearModel) -> Finding:
    """With a remedy that serves the same end, or else a word on what this one needs."""
    remedy = _SETTING.sub(r"fit.bare_inputs.\1", finding.remedy)
    if not remedy or (_IN_PARTITIONS.match(remedy) and not _NEEDS_ROWS.search(remedy)):
        return replace(finding, remedy=remedy)
    errors = finding.errors
    if errors and errors.family and has_family(fit):
        options = remedies.family_options(fit.family) | {"family": errors.family}
        return replace(finding, remedy=remedies.updated(None, **options))
    if remedy.startswith("glm_nb("):
        return replace(finding, remedy=f'glm{remedy[len("glm_nb") : -1]}, family="quasipoisson")')
    if name == "separation":
        return replace(finding, remedy="anova(fit)")
    # Other errors do not mend a response that needs another kind of model.
    if errors and isinstance(errors.vcov, str) and name != "response":
        return replace(finding, remedy=remedies.called("summary", "fit", vcov=errors.vcov))
    return replace(finding, text=Prose(finding.text, " ", say("large_data.remedy_needs_rows")))
