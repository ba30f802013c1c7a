"""numba's decorator, for installs where its cache cannot be written too."""

from collections.abc import Callable
from typing import Any

import numba


def njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(**options)(function)
        except RuntimeError:  # neither the package's folder nor the home is writable, so each process compiles
            return numba.njit(**options | {"cache": False})(function)

    return decorate
