"""From a table and knowledge to labels: encode the columns, choose a method, fit it, and enforce what is left."""

from knowclust.auto.clusterer import AutoClusterer
from knowclust.auto.mixed_groups import MixedGroups

__all__ = ["AutoClusterer", "MixedGroups"]
