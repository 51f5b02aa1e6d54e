"""How principal components are stored."""

from islr_py.models.shared.unsupervised.saving import VARIABLES, unsupervised_saving
from islr_py.saving.facts import Array

SAVING = unsupervised_saving(
    {
        "variables": ("observations", VARIABLES),
        "sds": ("_sdev", Array(None, least=0)),
        "loadings": ("_rotation", Array("variables", None)),
    },
    rules={
        "have an SD for each component": lambda fit: 0 < fit.rank <= len(fit._sdev) and fit._sdev[0]
    },
)
