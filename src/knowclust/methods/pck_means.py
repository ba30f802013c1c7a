"""PCK-means (Basu, Banerjee and Mooney 2004)."""

from knowclust.methods.kmeans.pairwise import PairwiseKMeans


class PCKMeans(PairwiseKMeans):
    """Lowers the squared distances to the centres plus `weight` for each broken Together or Apart.

    `weight` is in squared units of `X`, and a `Soft` pair costs its own. No pair is sure to hold.

    >>> from knowclust import Together
    >>> model = PCKMeans(2, weight=100, random_state=0).fit([[0], [1], [9]], constraints=Together(1, 2))
    >>> bool(model.labels_[1] == model.labels_[2]), round(model.objective_, 6)
    (True, 32.0)
    """
