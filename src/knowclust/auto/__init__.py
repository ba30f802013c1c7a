"""From a table and knowledge to labels: encode the columns, choose a method, fit it, and enforce what is left."""

from knowclust.auto.clusterer import AutoClusterer

__all__ = ["AutoClusterer"]
