"""A Sphinx extension that writes a reference page for each topic, into ``docs/api``."""

import inspect
import re
from pathlib import Path

import islr_py
from islr_py.core.model_info import all_models

# Each topic takes the functions under some folders, files or full names, and the most exact wins.
# A topic with the title of a declared area also takes the models of that area.
TOPICS = {
    "Data and formulas": "data formula",
    "Describing and plotting data": (
        "inference.descriptive results.crosstab plots inference.overlays"
    ),
    "Distributions and random numbers": "numerics",
    "Tests and power": (
        "inference.classical inference.p_adjust inference.multiple_testing inference.power"
    ),
    "Regression": (
        "inference.boxcox verbs.fixef verbs.ranef verbs.var_corr verbs.icc verbs.r2 verbs.ranova "
        "verbs.is_singular"
    ),
    "Classification": "assess.classification inference.boundary_plots",
    "Selection": "models.step",
    "Smoothers": "inference.knots",
    "Trees and SVMs": (
        "verbs.cv_tree verbs.prune_tree verbs.prune_misclass verbs.importance "
        "inference.partial_dependence"
    ),
    "Survival": "verbs.hazard_ratios verbs.basehaz verbs.concordance",
    "Unsupervised": "models.dist verbs.biplot verbs.screeplot verbs.cutree",
    "Summaries, predictions and tests of a fit": "verbs",
    "Findings, means and effects": "assess.findings inference.effects",
    "Checks and diagnostics": (
        "assess.checks verbs.vif verbs.hatvalues verbs.rstandard verbs.rstudent verbs.dffits "
        "verbs.dfbetas verbs.cooks_distance verbs.outlier_test verbs.bptest verbs.dwtest"
    ),
    "Resampling": "assess.resampling verbs.boot_ci",
    "Reports and tables for papers": "reporting results.export results.wording",
    "Teaching": "assess.teaching assess.simulation",
    "Saving and scoring": "saved_models scoring",
    "Errors and warnings": "errors",
}


def path_of(thing):
    return f"{thing.__module__}.{thing.__name__}".removeprefix("islr_py.")


def places():
    """Pairs of a place in the package and its topic. A model's place is its whole folder."""
    folders = {
        ".".join(path_of(model.function).split(".")[:2]): model.info.area
        for model in all_models().values()
    }
    listed = [(place, topic) for topic, text in TOPICS.items() for place in text.split()]
    return [*folders.items(), *listed]


def names_by_topic():
    """The public names of each topic: its models first, then in the order of its places."""
    topics, names = dict(places()), {place: [] for place, _ in places()}
    for name in sorted([*islr_py.__all__, "df", "dt"]):
        path = f"{path_of(getattr(islr_py, name))}."
        names[max((place for place in topics if path.startswith(f"{place}.")), key=len)] += [name]
    return {
        topic: [name for place in topics if topics[place] == topic for name in names[place]]
        for topic in TOPICS
    }


def methods_behind(name):
    """The methods that a verb calls, where their help says more than a line, with their models."""
    models = {}
    for model_name, model in all_models().items():
        method = inspect.getattr_static(model.result_class, name, None)
        if inspect.isfunction(method) and "\n" in (inspect.getdoc(method) or ""):
            models.setdefault(method, []).append(model_name)
    return models


def entry(name):
    thing = getattr(islr_py, name)
    lines = [f"\n.. {'autoexception' if inspect.isclass(thing) else 'autofunction'}:: {name}"]
    if path_of(thing).startswith("verbs."):
        for method, models in methods_behind(name).items():
            lines += [
                f"\n   For {', '.join(f':func:`~islr_py.{model}`' for model in models)}:\n",
                f"   .. automethod:: {method.__module__}::{method.__qualname__}",
                "      :no-index:",
            ]
    return "\n".join(lines)


def page(topic, names):
    return "\n".join(
        [
            f"{topic}\n{'=' * len(topic)}\n",
            ".. currentmodule:: islr_py\n",
            ".. autosummary::\n   :nosignatures:\n",
            *(f"   {name}" for name in names),
            *map(entry, names),
        ]
    )


def write_pages(app):
    folder = Path(app.srcdir, "api")
    folder.mkdir(exist_ok=True)
    for old in folder.glob("*.rst"):
        old.unlink()
    for number, (topic, names) in enumerate(names_by_topic().items(), 1):
        name = re.sub(r"\W+", "-", topic.lower())
        (folder / f"{number:02}-{name}.rst").write_text(page(topic, names), encoding="utf-8")


def setup(app):
    app.connect("builder-inited", write_pages)
