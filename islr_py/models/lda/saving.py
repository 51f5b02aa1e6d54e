"""How a linear discriminant analysis is stored."""

from islr_py.models.shared.discriminant.saving import discriminant_saving, sphering
from islr_py.saving.facts import Array

SAVING = discriminant_saving(
    {
        "pooled": ("_sphering", sphering()),
        "scaling": ("_directions", Array("predictor_columns", "discriminants")),
        "singular_values": ("_ratios", Array("discriminants", least=0)),
    }
)
