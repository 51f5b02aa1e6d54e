"""``labels=``: the reader's names for variables, in sentences, tables and charts.

Code, the formula and the notes keep the data's own names.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from islr_py.core.fit import Fit
from islr_py.data.columns import read_column
from islr_py.errors import DataError, did_you_mean, listing
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.syntax import quote_name
from islr_py.formula.values import as_factor
from islr_py.reporting.rewriting import rewritten
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Labels, Layer
from islr_py.results.display_names import DisplayNames, bare_name

# A variable may be called "distance", which is also a word of ours in "Cook's distance". Within a
# phrase, these are the only words that stand next to a variable's name.
_BEFORE_A_NAME = frozenset("against and by each for in is of on over similar to".split())  # noqa: SIM905
_BEFORE_THE_RESPONSE = frozenset({"fitted", "mean", "observed", "predicted", "true"})
_AFTER_A_NAME = frozenset({"against", "and", "at", "comes", "in", "over", "vs"})
_WORD_BEFORE, _WORD_AFTER = re.compile(r"([^\W\d]+)\.? $"), re.compile(r" ([^\W\d]+)")
_OUR_HEADINGS = frozenset(
    "Cluster Df Distance Error Estimate Leverage Lower Residual Residuals Rows Step Upper".split()  # noqa: SIM905
)
_NAMING_FACTS = frozenset({"Event", "Groups", "Modelled"})
_RESAMPLED_BY = re.compile(r"\((?:grouped|stratified) by [^)]+")
_MOST_LEVELS = 300
_CODE = re.compile(r"~|\w=|\(fit\b")


def check_labels(labels: Mapping[Any, str] | None, fits: Sequence[Fit]) -> None:
    """Refuse labels that are not text, or of which none could apply."""
    DisplayNames(labels)
    if blank := [key for key, text in (labels or {}).items() if not text.strip()]:
        raise DataError(f"labels= has no text for {listing(blank)}. Give some, or leave it out.")
    keys = [str(key[0] if isinstance(key, tuple) and key else key) for key in labels or ()]
    known = [str(name) for fit in fits for name in fit.bare_inputs.data.columns]
    for design in (fit.design for fit in fits):
        known += [*design.sources, *design.terms.variables, *design.terms.labels, *design.columns]
    if keys and fits and not set(keys) & set(known):
        raise DataError(
            f"labels= names {listing(keys)}, but the data have no such variable."
            f"{did_you_mean(keys[0], known)}"
        )


def with_labels(
    description: doc.Description,
    labels: Mapping[Any, str],
    fits: Sequence[Fit],
    tables: Sequence[pd.DataFrame] = (),
) -> doc.Description:
    """The description under the reader's names. Text that already has them stays as it is."""
    labelled: doc.Description = rewritten(description, _Labeller(labels, fits, tables).change)
    return labelled


def _coded_names(design: Design, names: DisplayNames) -> dict[str, str]:
    """Labels for what the formula makes of the variables, such as "factor(origin)2"."""
    nodes, found = design.terms.variables, dict[str, str]()
    endings = [(part.variable, part.ending) for parts in design.column_parts() for part in parts]
    for variable, node in nodes.items():
        name, label, coding = bare_name(node), names.variable(node), design.codings.get(variable)
        is_labelled = label != DisplayNames(None).variable(node)
        found |= {variable: label} if is_labelled else {}
        if isinstance(coding, FactorCoding):
            for ending in {*coding.labels, *(end for owner, end in endings if owner == variable)}:
                if is_labelled or any(names.level(name, k) != k for k in coding.labels):
                    found[variable + ending] = f"{label}: {names.level(name, ending)}"
    return {
        text: label for text, label in found.items() if text in nodes or text not in design.sources
    }


def _group_names(labels: Mapping[Any, str], table: pd.DataFrame) -> dict[str, str]:
    """Every level of a labelled column, as "g = a" and as a curve's "g=a".

    With all of them known, the label of "B" cannot be taken for the start of "B+".
    """
    names, found = DisplayNames(labels), dict[str, str]()
    for name in {str(key[0] if isinstance(key, tuple) and key else key) for key in labels}:
        if name in table and table[name].nunique() <= _MOST_LEVELS:
            for level in as_factor(read_column(table[name], name, as_labels=True)).labels:
                label = f"{names.name(name)} = {names.level(name, level)}"
                found |= {f"{name} = {level}": label, f"{name}={level}": label}
    return found


def _levels_to_keep(design: Design, labels: Mapping[Any, str]) -> list[str]:
    """Levels with a variable's name in them, as "Very active" has, and their coefficients."""
    keys = "|".join(re.escape(key) for key in labels if isinstance(key, str)) or "$^"
    holds_name = re.compile(rf"(?<!\w)(?:{keys})(?!\w)")
    return [
        text
        for variable, coding in design.codings.items()
        for level in (coding.labels if isinstance(coding, FactorCoding) else ())
        if holds_name.search(level)
        for text in (level, variable + level)
    ]


class _Labeller:
    def __init__(
        self, labels: Mapping[Any, str], fits: Sequence[Fit], tables: Sequence[pd.DataFrame]
    ) -> None:
        self.names, self.responses = DisplayNames(labels), set[str]()
        words: dict[str, str] = {}
        for design in (fit.design for fit in fits):
            words = {text: text for text in _levels_to_keep(design, labels)} | words
            words |= _coded_names(design, self.names)
            if (response := design.terms.formula.response) is not None:
                self.responses |= {response.text, *design.sources_of(response)}
        for key, label in labels.items():
            if isinstance(key, tuple):
                words[" = ".join(map(str, key))] = f"{self.names.name(str(key[0]))} = {label}"
            else:
                words |= {str(key): label, quote_name(str(key)): label}
        self.groups = {k: v for table in tables for k, v in _group_names(labels, table).items()}
        words = self.groups | words
        self.words = {label: label for label in words.values()} | words
        longest_first = map(re.escape, sorted(self.words, key=len, reverse=True))
        self.pattern = re.compile(rf"(?<![\w.'\"])(?:{'|'.join(longest_first)})(?![\w(]|\.\w)")

    def change(self, part: Any) -> Any:
        """One part of a description, labelled."""
        match part:
            case doc.RowLabels():
                return part
            case doc.Name(text) if self.pattern.search(text) and not self._is_code(text):
                return self.pattern.sub(lambda found: self.words[found[0]], text)
            case doc.Description(facts=facts):
                modelled = {key: self.text(facts[key]) for key in facts.keys() & _NAMING_FACTS}
                return replace(part, facts={**facts, **modelled})
            case doc.Headline():
                return replace(part, meaning=self.text(part.meaning))
            case doc.Lesson():
                return replace(part, name=self.text(part.name))
            case doc.Equation(left, terms):
                return doc.Equation(self._term(left), [(b, self._term(name)) for b, name in terms])
            case doc.Tabular(frame):
                texts = frame.apply(lambda c: c.map(self.text) if c.dtype.kind == "O" else c)
                return replace(part, frame=texts.rename(index=self._term, columns=self.text))
            case Chart():
                return self._chart(part)
            case str() if type(part) is str:
                return _RESAMPLED_BY.sub(lambda found: self.text(found[0]), part)
        return part

    def text(self, text: Any) -> Any:
        """A heading, a cell or a short phrase of ours."""
        if not isinstance(text, str) or text in _OUR_HEADINGS:
            return text
        return self.pattern.sub(self._in_phrase, text)

    def _is_code(self, text: str) -> bool:
        is_group = any(found in self.groups for found in self.pattern.findall(text))
        return "~" in text or (bool(_CODE.search(text)) and not (is_group and "(fit" not in text))

    def _term(self, text: Any) -> Any:
        """A row's name, or a name in the equation. Here a variable may be called "Distance"."""
        return self.words[text] if text in self.words else self.text(text)

    def _in_phrase(self, found: re.Match[str]) -> str:
        before = _WORD_BEFORE.search(found.string, 0, found.start())
        after = _WORD_AFTER.match(found.string, found.end())
        leads = _BEFORE_A_NAME | (_BEFORE_THE_RESPONSE if found[0] in self.responses else set())
        is_ours = (before and before[1].lower() not in leads) or (
            after and after[1] not in _AFTER_A_NAME
        )
        return found[0] if is_ours else self.words[found[0]]

    def _chart(self, chart: Chart) -> Chart:
        return replace(
            chart,
            title=self.text(chart.title),
            alt=self.text(chart.alt),
            note=self.text(chart.note),
            legend_title=self.text(chart.legend_title),
            x=self._axis(chart.x),
            y=self._axis(chart.y),
            layers=[self._layer(layer, chart.legend_title) for layer in chart.layers],
        )

    def _axis(self, axis: Axis) -> Axis:
        ticks = axis.ticks
        if ticks and not axis.names_rows:
            ticks = {at: self._entry(axis.label, text) for at, text in ticks.items()}
        return replace(axis, label=self.text(axis.label), ticks=ticks)

    def _layer(self, layer: Layer, legend: str | None) -> Layer:
        if type(layer) is Labels:
            layer = replace(layer, texts=[self.text(text) for text in layer.texts])
        return replace(layer, label=layer.label and self._entry(legend, layer.label))

    def _entry(self, heading: str | None, text: str) -> str:
        """Under a heading an axis or a legend lists levels, and otherwise variables."""
        return self.names.level(heading, text) if heading else str(self.text(text))
