"""Pictures of the samples that a test was given."""

import numpy as np

from islr_py.arrays import Floats
from islr_py.inference.classical.study import Study, is_constant
from islr_py.numerics.distributions import normal_scores
from islr_py.results.charts import Axis, Boxes, Chart, Guide, Points


def sample_labels(study: Study) -> list[str]:
    """A name for each of the study's independent samples."""
    return [" − ".join(study.labels)] if study.is_paired else list(study.labels)


def boxes(study: Study) -> list[Chart]:
    """A box plot of each sample, or of the differences within pairs."""
    axes = Axis.of_levels(study.group, sample_labels(study)), Axis(study.response or "Value")
    return [Chart("The data", *axes, [Boxes(study.independent)], alt=f"Boxes of {study.name}.")]


def scatter(study: Study) -> list[Chart]:
    """One member of each pair against the other."""
    (x, y), (across, up) = study.samples, study.labels
    return [
        Chart("The data", Axis(across), Axis(up), [Points(x, y)], alt=f"{up} against {across}.")
    ]


def standardised(study: Study) -> Floats:
    """Each value's distance from its sample's mean, in that sample's SDs."""
    varying = [sample for sample in study.independent if not is_constant(sample)]
    return np.concatenate([[], *((each - each.mean()) / each.std(ddof=1) for each in varying)])


def quantiles(study: Study) -> list[Chart]:
    """A normal Q-Q plot of the standardised values."""
    values = np.sort(standardised(study))
    layers = [Guide(slope=1), Points(normal_scores(len(values)), values)]
    axes = Axis("Normal quantile"), Axis("Standardised value")
    return [Chart("Normal Q-Q", *axes, layers, alt=f"A normal Q-Q plot of {study.name}.")]
