"""Support vector machines."""

from islr_py.models.support_vectors.svm import svm

__all__ = ["svm"]
