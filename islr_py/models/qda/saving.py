"""How a quadratic discriminant analysis is stored."""

from islr_py.models.shared.discriminant.saving import discriminant_saving, sphering
from islr_py.saving.facts import ListOf

SAVING = discriminant_saving(
    {
        "pooled": ("_pooled", sphering()),
        "within_classes": ("_spherings", ListOf(sphering("predictor_columns"), "classes")),
    }
)
