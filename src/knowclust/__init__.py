"""Clustering that obeys what people know: check it, enforce it exactly, or learn from it."""

import lazy_loader

__version__ = "0.3.0"

# The names in __init__.pyi resolve on first use, so that `import knowclust` loads neither torch nor a solver.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
