"""PCK-means (Basu, Banerjee and Mooney 2004)."""

from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.kmeans.pairwise import PairwiseKMeans


@inherit_docs
class PCKMeans(PairwiseKMeans):
    """k-means that pays `weight` for each broken Together or Apart.

    `weight` is in squared units of `X`. No pair is sure to hold. The parameters are those of `PairwiseKMeans`.

    Examples
    --------
    >>> from knowclust import Together
    >>> model = PCKMeans(2, weight=100, random_state=0).fit([[0], [1], [9]], constraints=Together(1, 2))
    >>> bool(model.labels_[1] == model.labels_[2]), round(model.objective_, 6)
    (True, 32.0)
    """
