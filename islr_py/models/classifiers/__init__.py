"""Multinomial regression, discriminant analysis, naive Bayes and nearest neighbours."""

from islr_py.models.classifiers.bayes import naive_bayes
from islr_py.models.classifiers.linear_discriminant import lda
from islr_py.models.classifiers.multinomial import multinom
from islr_py.models.classifiers.nearest import knn
from islr_py.models.classifiers.quadratic_discriminant import qda

__all__ = ["knn", "lda", "multinom", "naive_bayes", "qda"]
