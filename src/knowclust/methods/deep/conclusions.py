"""What the knowledge plainly demands of a clustering, once the premises of its rules are settled."""

from collections.abc import Sequence

import numpy as np

from knowclust.constraints import Constraint, Soft, check
from knowclust.logic import SemanticLoss
from knowclust.methods.formula_parts import sides


class RuleConclusions:
    """Merging clusters breaks premises, and so lowers a rule's loss cheaply. A conclusion has no such way out."""

    def __init__(self, formulas: Sequence[Constraint], loss: SemanticLoss) -> None:
        self.source = loss
        premises, conclusions = zip(*map(sides, formulas), strict=True)
        self._premises = [premise for premise in premises if premise is not None]
        self._is_rule = np.repeat([premise is not None for premise in premises], list(map(len, formulas)))
        self._weights = np.concatenate([f.weight if isinstance(f, Soft) else np.ones(len(f)) for f in formulas])
        try:
            self._loss = SemanticLoss(conclusions, loss.n_clusters, loss.formulation) if self._premises else loss
        except ValueError:  # a conclusion that can never hold is a way of denying the premise
            self._loss = loss

    def under(self, labels: np.ndarray) -> tuple[SemanticLoss, np.ndarray]:
        """A loss and its weights. A rule is replaced by its conclusion, or left out if `labels` break its premise."""
        binding = ~self._is_rule
        binding[self._is_rule] = check(self._premises, labels, self._loss.n_clusters).satisfied
        return self._loss.take(binding), self._weights[binding]
