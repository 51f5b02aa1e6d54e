"""Principal components and clustering."""

from islr_py.models.unsupervised.distances import as_dist, dist
from islr_py.models.unsupervised.hierarchy import hclust
from islr_py.models.unsupervised.k_means import kmeans
from islr_py.models.unsupervised.principal import prcomp

__all__ = ["as_dist", "dist", "hclust", "kmeans", "prcomp"]
