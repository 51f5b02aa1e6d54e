"""How large an effect is: adjusted means, contrasts and average effects, on one engine."""

from islr_py.inference.effects import average_views, means_report
from islr_py.inference.effects.adjusted_means import AdjustedMeans, MeansAndContrasts
from islr_py.inference.effects.average_effects import AverageEffects

AdjustedMeans.views = means_report.MEANS_VIEWS
MeansAndContrasts.views = means_report.BOTH_VIEWS
AverageEffects.views = average_views.VIEWS
