"""A model's findings, predictor by predictor: what is said of each, and in which order."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from islr_py.arguments import one_of, proportion
from islr_py.assess.checks.label_columns import unit_factors, unit_sources
from islr_py.assess.checks.result import Checks
from islr_py.assess.findings.comparisons import Plan
from islr_py.assess.findings.double_differences import double_difference
from islr_py.assess.findings.estimates import Estimate, Estimator
from islr_py.assess.findings.predictors import Covariate
from islr_py.assess.findings.question import Question
from islr_py.assess.findings.scales import Scale, scale_of
from islr_py.assess.findings.sentences import Writer
from islr_py.assess.findings.standard_errors import ErrorBasis
from islr_py.assess.findings.term_tests import CLEAR, TermTest, TermTests
from islr_py.core.survival import period_times, stratifying
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.long_factors import constant_sources
from islr_py.inference.predictor_grids import plottable_predictors
from islr_py.numerics.memory import MAX_COLUMNS
from islr_py.results.display_names import DisplayNames
from islr_py.results.document import Prose
from islr_py.results.wording import say

_MOST_PREDICTORS = 12
_MOST_SENTENCES = 24
_MANY_TERMS = 20


class Claim(NamedTuple):
    """A sentence, its estimate, limits and p-value, and the call that gives them."""

    sentence: Prose
    figures: tuple[float, ...]
    call: str


class Account:
    """All that may be said of a fit's predictors, given its checks and the reader's question."""

    def __init__(self, fit: CoefficientModel, checks: Checks, question: Question) -> None:
        self.names, self.level = DisplayNames(question.labels), proportion("level", question.level)
        design, frame = fit.design, fit.frame
        self.predictors = {
            name: Covariate(frame, name, self.names, fit.curves)
            for name in plottable_predictors(frame)
        }
        self.strata = {part.node.text for part in design.terms.groupings if part.kind == "strata"}
        self._periods = [k for k in stratifying(design) if period_times(frame, k) is not None]
        self.focus = self._in_focus(fit, question.focus)
        self.basis = ErrorBasis.of(fit, question.vcov, checks.corrected_errors)
        spoilt = checks.corrected_errors.checks if checks.corrected_errors else ()
        self.problems = [v.name.lower() for v in checks.verdicts() if v.id in spoilt]
        self.doubts = checks._doubts
        self.is_asked = question.vcov is not None
        self.fit, self.tests = self.basis.fit, TermTests(self.basis)
        self.rows = np.flatnonzero(frame.weights_or_ones > 0)
        self.terms = dict(zip(design.terms.labels, design.terms.terms, strict=True))
        nodes = design.terms.variables
        self.sources = {
            label: design.sources_of(*(nodes[part] for part in term))
            for label, term in self.terms.items()
        }
        every = list(self.predictors.values())
        self.is_conditional = fit.can("mixed") and fit.link_name != "identity"
        self.long = unit_sources(fit)
        if not design.long_terms and any(p.name in self.long for p in self.focus):
            self.long = []  # Its levels are the question, and are few enough to compare.
        has_grid = all(p.n_in_grid <= MAX_COLUMNS or p.name in self.long for p in every)
        scale = scale_of(fit, self.names, has_grid)
        is_swayed = checks.table["verdict"].get("influence") in ("caution", "problem")
        self.estimator = Estimator(self.basis, scale, self.level, every, is_swayed)
        self.writer = Writer(
            scale, self.level, self.names, design.response, list(self._tags(scale))
        )
        self.gaps: list[Prose] = []
        self._tested: set[str] = set()
        self._leading: list[Claim] = []

    @property
    def is_own_valid(self) -> bool:
        """Whether the errors that the user's fit prints are both sound and the ones in use."""
        return self.basis.has_errors and not (self.basis.method or self.problems)

    @cached_property
    def ranked(self) -> list[Covariate]:
        """The predictors in focus, and then the rest from the clearest down, long factors last."""
        rest = [p for p in self.predictors.values() if p not in self.focus and not p.is_stratum]
        return [*self.focus, *sorted(rest, key=lambda p: (p.name in self.long, self._clarity(p)))]

    @cached_property
    def passages(self) -> list[list[Claim]]:
        """The statements about each predictor in turn, and then the interactions not shown."""
        if self.fit.stopped_short:
            return []
        found = [self._passage(predictor) for predictor in self.focus]
        for predictor in self.ranked[len(self.focus) : _MOST_PREDICTORS]:
            if sum(map(len, found)) < _MOST_SENTENCES:
                found.append(self._passage(predictor))
        if left := len(self.ranked) - len(found):
            self.gaps.append(say("findings.remark.left_out", n=left))
        else:
            unclear = [k for k, names in self.sources.items() if len(names) > 1]
            found.append([s for k in unclear[:_MOST_PREDICTORS] for s in self._of_term(k, None)])
        n = len(self.focus)
        rest = [[claim for claim in each if claim not in self._leading] for each in found[n:]]
        leading = [claim for each in found[n:] for claim in each if claim in self._leading]
        return [passage for passage in [*found[:n], leading, *rest] if passage]

    @cached_property
    def remarks(self) -> list[Prose]:
        """What cannot be stated and why, and how to read the rest."""
        if self.fit.stopped_short:
            return [say("findings.remark.not_converged")]
        has_findings, n_terms = bool(self.passages), len(self.terms)
        separated = [label for label in self.tests.separated if label not in self.tests.long]
        causes = {
            "infinite" if self.writer.scale.kind == "hazard" else "separated": separated,
            "aliased": self.tests.aliased,
            "lone_row": self.estimator.lone_terms,
        }
        remarks = [
            say(f"findings.remark.{cause}", terms=[self.term_label(label) for label in labels])
            for cause, labels in causes.items()
            if labels
        ]
        by_chance = round(n_terms * CLEAR) * (n_terms >= _MANY_TERMS)
        facts = {"n_terms": n_terms, "by_chance": by_chance, "is_chosen": self.fit.procedure}
        remarks += self.gaps
        if has_findings and self.long and len(self.long) < len(self.predictors):
            remarks.append(say("findings.remark.within_levels", name=self._within))
        if has_findings and self.is_conditional and self.writer.scale.kind == "odds":
            remarks.append(say("findings.remark.within_groups"))
        if has_findings and not self.is_own_valid:
            errors = {"method": self.basis.method, "problems": self.problems}
            remarks.append(
                say(f"findings.remark.{'asked' if self.is_asked else 'corrected'}", **errors)
            )
        return [*remarks, *[say("findings.remark.caveat", **facts)] * has_findings]

    @property
    def _within(self) -> str | None:
        """What a sentence calls the longest factor, within whose levels the rows are compared."""
        return self.predictors[self.long[0]].label if self.long else None

    def term_label(self, label: str) -> str:
        """A term, under the reader's names for its variables."""
        nodes = self.fit.design.terms.variables
        return ":".join(self.names.variable(nodes[part]) for part in self.terms[label])

    def partners(self, predictor: Covariate, *, that_matter: bool = False) -> list[Covariate]:
        """The predictors that share a term with it; or only those that change its comparisons."""
        found = [
            other
            for label in sorted(self._terms_of(predictor), key=self._p_or_one)
            for name in self.sources[label]
            if (other := self.predictors.get(name)) and other is not predictor
            # The two numbers of I(a / b) are compared at one value of each other, and not at two.
            if not that_matter or (self._matters(label) and (other.factor or self.terms[label][1:]))
        ]
        return list(dict.fromkeys(found))

    def against_first(self, predictor: Covariate) -> list[list[Estimate]]:
        """Each of its values against the first, at each setting that its sentences would use."""
        partners, moderators = self.partners(predictor), self.partners(predictor, that_matter=True)
        found = []
        for comparison in Plan(
            predictor, self.rows, partners, moderators, False, False
        ).comparisons:
            factors = [p for p in partners if p.factor and p not in comparison.setting.at]
            every = self.estimator.estimates(comparison, factors, False, is_every=True)
            found.append([each for each in every if each.low == every[0].low])
        return list(filter(None, found))

    def _in_focus(self, fit: CoefficientModel, focus: Any) -> list[Covariate]:
        """By a column's name, or by a variable's, such as ``log(x)``."""
        asked = [] if focus is None else focus if isinstance(focus, list | tuple) else [focus]
        nodes, names = fit.design.terms.variables, list[Any]()
        for name in asked:
            is_variable = isinstance(name, str) and name in nodes and name not in self.predictors
            names += fit.design.sources_of(nodes[name]) if is_variable else [name]
        known = [name for name, predictor in self.predictors.items() if not predictor.is_stratum]
        chosen = dict.fromkeys(one_of("focus", name, known) for name in names)
        return [self.predictors[name] for name in chosen]

    def _tags(self, scale: Scale) -> Iterator[Prose]:
        if scale.tag:
            yield scale.tag
        if self.is_conditional:
            yield say("findings.tag.groups", is_average=scale.kind == "average")
        if (weights := self.fit.inputs.weights) is not None:
            by = self.names.name(weights) if isinstance(weights, str) else None
            yield say("findings.tag.weighted", by=by)
        if self.basis.method:
            kind = self.basis.method.partition(" (")[0].partition(" by ")[0]
            yield say("findings.tag.errors", method=kind)
        if self.fit.procedure:
            yield say("findings.tag.chosen")

    def _terms_of(self, predictor: Covariate) -> list[str]:
        return [label for label, names in self.sources.items() if predictor.name in names]

    def _others(self, names: Sequence[str]) -> list[str]:
        """What a sentence calls the rest of the predictors, any matrix or strata among them."""
        every = dict.fromkeys([*self.fit.design.predictors, *stratifying(self.fit.design)])
        rest = (name for name in every if name not in [*names, *self._periods])
        return [self.predictors[n].label if n in self.predictors else n for n in rest]

    def _p_or_one(self, label: str) -> float:
        return float(np.fmin(self.tests.p_values[label], 1))

    def _clarity(self, predictor: Covariate) -> float:
        labels = self._terms_of(predictor)
        curves = [self.tests.of_curve(k).p for k in labels if k in self.fit.curves]
        own = [k for k in labels if len(self.sources[k]) == 1]
        joint = [self.tests.of(own).p] if len(own) > 1 and not curves else []
        return float(np.nanmin([*map(self._p_or_one, labels), *curves, *joint]))

    def _is_interaction(self, label: str) -> bool:
        """Whether the model has the terms within it, so that its test is of an interaction."""
        term, known = self.terms[label], [set(other) for other in self.terms.values()]
        known += [{stratum} for stratum in self.strata]
        margins = combinations(term, len(term) - 1)
        return len(term) > 1 and all(set(margin) in known for margin in margins)

    def _matters(self, label: str) -> bool:
        is_by_stratum = not self.strata.isdisjoint(self.terms[label])
        return is_by_stratum or self._p_or_one(label) < CLEAR or not self._is_interaction(label)

    def _passage(self, predictor: Covariate) -> list[Claim]:
        labels, moderators = self._terms_of(predictor), self.partners(predictor, that_matter=True)
        own, found = [k for k in labels if len(self.sources[k]) == 1], list[Claim]()
        if self._has_estimates(predictor, own):
            found = self._estimates(predictor, moderators)
            if not found and len(every := self.partners(predictor)) > len(moderators):
                found = self._estimates(predictor, every)  # An average may need an empty cell.
        shared = [k for k in labels if k not in own and self._matters(k)]
        tests = [s for label in shared for s in self._of_term(label, predictor)]
        if own and not (moderators and (found or tests)):
            tests += self._of_own_terms(predictor, own, is_alone=not found)
        explained = {*self.tests.separated, *self.tests.aliased, *self.estimator.lone_terms}
        if not (found or explained.intersection(labels) or predictor.name in self.long):
            self.gaps.append(say("findings.remark.no_comparison", name=predictor.label))
        return [*found, *tests] if predictor.is_smooth else [*tests, *found]

    def _has_estimates(self, predictor: Covariate, own: list[str]) -> bool:
        """``emmeans`` would compare an aliased factor's levels by averaging over what they nest."""
        is_aliased = predictor.factor and own and {*own} <= {*self.tests.aliased}
        if is_aliased or predictor.name in self.long:
            return False
        is_traceable = self.estimator.scale.kind != "average" and not self.fit.has_curves
        return is_traceable or not {*self._terms_of(predictor)} & {*self.tests.separated}

    def _estimates(self, predictor: Covariate, moderators: list[Covariate]) -> list[Claim]:
        is_average, partners = self.estimator.scale.kind == "average", self.partners(predictor)
        plan = Plan(
            predictor, self.rows, partners, moderators, is_average, self.estimator.scale.is_local
        )
        held = [p for p in self.predictors.values() if p not in [predictor, *partners]]
        is_in_doubt = not moderators and self._clarity(predictor) >= CLEAR
        statements: list[Claim] = []
        fixed = self._others([predictor.name, *(p.name for p in partners), *self.long[:1]])
        for comparison in plan.comparisons:
            averaged = [p for p in partners if p not in comparison.setting.at]
            factors = [p for p in averaged if p.factor]
            for found in self.estimator.estimates(comparison, factors, is_in_doubt):
                apart = comparison.apart(found.low, found.high, [*held, *averaged * is_average])
                sentence = self.writer.estimate(found, averaged, fixed, apart, self._within)
                for doubt in self.doubts.get(predictor.name, ()):
                    if doubt != "time" or not statements:
                        words = say(f"findings.doubt.{doubt}", name=predictor.label)
                        sentence = Prose(sentence, " ", words)
                statements.append(Claim(sentence, found.figures, found.call))
        if statements and plan.is_partial:
            by = [p.label for p in plan.comparisons[0].setting.at]
            self.gaps.append(say("findings.remark.some_settings", name=predictor.label, by=by))
        return statements

    def _of_own_terms(self, predictor: Covariate, labels: list[str], is_alone: bool) -> list[Claim]:
        """A test is worth a sentence only where one comparison cannot stand for the predictor."""
        design, name = self.fit.design, predictor.label
        if curves := [label for label in labels if label in self.fit.curves]:
            return self._stated("curve", self.tests.of_curve(curves[0]), curves, name=name)
        columns = np.concatenate([design.term_columns[label] for label in labels])
        n = len(predictor.levels_in(self.rows)) if predictor.factor else 0
        is_of_zero = len(columns) == n  # Without an intercept, it tests that all the means are 0.
        if is_of_zero or not (is_alone or len(self.fit.estimates.of_columns(columns)) > 1):
            return []
        return self._stated("term", self.tests.of(labels), labels, name=name, n=n * (n > 2))

    def _of_term(self, label: str, first: Covariate | None) -> list[Claim]:
        """The test of a term that reads several columns, unless it or a wider one is stated."""
        wider = self.fit.design.terms.containing(self.terms[label])
        if label in self._tested or any(self._matters(":".join(term)) for term in wider):
            return []
        self._tested.add(label)
        names = sorted(self.sources[label], key=lambda name: first is None or name != first.name)
        if label in self.fit.curves:
            return self._stated("curve", self.tests.of_curve(label), [label], name=label)
        if not self._is_interaction(label):
            # The test of a:x without x is not that the slopes differ, and is hard to put in words.
            test = self.tests.of([label]) if len(self.terms[label]) == 1 else TermTest(np.nan, "")
            return self._stated("term", test, [label], name=self.term_label(label), n=0)
        name, *others = (self.names.name(name) for name in names)
        tested = self._stated("interaction", self.tests.of([label]), [label], name=name, by=others)
        return self._double_difference(label) or tested if tested and not wider else tested

    def _double_difference(self, label: str) -> list[Claim]:
        """It stands in for the interaction's test, and leads if the levels absorb a margin."""
        if not self.long:
            return []
        names = self.sources[label]
        absorbed = constant_sources(self.fit.frame, unit_factors(self.fit))
        pair = [self.predictors[name] for name in names if name in self.predictors]
        pair.sort(key=lambda predictor: predictor.name not in absorbed)
        if (found := double_difference(self.estimator, label, pair)) is None:
            return []
        held = self._others([*names, *self.long[:1]])
        sentence = self.writer.double_difference(found, held, self._within)
        doubts = {doubt: p.label for p in pair for doubt in self.doubts.get(p.name, ())}
        for doubt, name in doubts.items():
            sentence = Prose(sentence, " ", say(f"findings.doubt.{doubt}", name=name))
        claims = [Claim(sentence, found.figures, found.call)]
        self._leading += claims * (pair[0].name in absorbed)
        return claims

    def _stated(self, kind: str, test: TermTest, labels: list[str], **facts: Any) -> list[Claim]:
        is_lone = any(label in self.estimator.lone_terms for label in labels)
        if math.isnan(test.p) or is_lone or not self.basis.has_errors:
            return []
        others = self._others([name for label in labels for name in self.sources[label]])
        sentence = self.writer.test(kind, test.p, others, is_clear=test.p < CLEAR, **facts)
        return [Claim(sentence, (np.nan, np.nan, np.nan, test.p), test.call)]
