"""How well a classifier does: confusion matrices, ROC curves and test error."""

from islr_py.assess.classification.confusion_matrix import confusion
from islr_py.assess.classification.new_row_error import test_error
from islr_py.assess.classification.roc_curves import roc

__all__ = ["confusion", "roc", "test_error"]
