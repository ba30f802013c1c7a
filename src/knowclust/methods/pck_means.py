"""PCK-means (Basu, Banerjee and Mooney 2004)."""

from knowclust.methods.docstrings import inherit_docs
from knowclust.methods.kmeans.pairwise import PairwiseKMeans


@inherit_docs
class PCKMeans(PairwiseKMeans):
    """k-means that pays `weight` for each broken Together or Apart.

    `weight` is in squared units of `X`. No pair is sure to hold. The parameters are those of `PairwiseKMeans`.

    Notes
    -----
    The method is Basu, Banerjee and Mooney's (2004). A row costs its squared distance to its centre, not halved, so
    that weights mean what they do in `ConstrainedKMeans`. Hard pairs that contradict each other, or entail over a
    million more, are used as given, with a warning.

    There is one start. Its centres are the means of must-linked groups: the largest, then each time the one with the
    greatest size times distance to those chosen. Greedy k-means++ draws any that are missing. Each iteration moves
    every row in turn to its cheapest cluster given the others, then updates the means, so the objective never rises. An
    empty cluster keeps its centre and gets a warning.

    Examples
    --------
    >>> from knowclust import Together
    >>> model = PCKMeans(2, weight=100, random_state=0).fit([[0], [1], [9]], constraints=Together(1, 2))
    >>> bool(model.labels_[1] == model.labels_[2]), round(model.objective_, 6)
    (True, 32.0)
    """
