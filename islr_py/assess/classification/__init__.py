"""How well a classifier does: confusion matrices and ROC curves."""

from islr_py.assess.classification.confusion_matrix import confusion
from islr_py.assess.classification.roc_curves import roc

__all__ = ["confusion", "roc"]
