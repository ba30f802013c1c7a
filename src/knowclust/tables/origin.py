"""Where a constraint was written."""

from dataclasses import dataclass

import numpy as np

from knowclust.constraints import Constraint


@dataclass(frozen=True, eq=False)
class Origin:
    constraint: Constraint
    file: str
    lines: int | np.ndarray  # one for all its singles, or one for each; 0 if it comes from no file
    text: str = ""
    cluster_rule: str = ""  # the whole statement, if it binds whole clusters and names no row
    is_scored: bool = False  # whether it comes from signed scores

    def label(self, single: int, quote: str = "`") -> str:
        line = self.lines if isinstance(self.lines, int) else self.lines[single]
        place = f"{self.file}:{line}" if line else self.file
        return f"{place} {quote}{self.text}{quote}" if self.text else place
