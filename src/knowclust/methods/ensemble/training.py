"""Self-training each member with rows held out, and blending the members by how well they predict those rows' answers.

A fold drops every answer that names one of its rows, so no chain of pairs tells a member where those rows belong.

Self-training keeps near its start. With many clusters every start merges some classes and splits others, and few random
pairs are must-links, so the held-out answers can only rank members that share those mistakes. GraphLK's head undoes
them, since it also learns from the rows that no answer names, and the others then train again from the blend.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from knowclust.constraints.partitions import match_clusters
from knowclust.methods.diffusion import nearby_rows, training_coordinates
from knowclust.methods.ensemble.answers import FEWEST_ANSWERS, LEAST_NOISE, Answers, Blend, Propagation, evidence, stack
from knowclust.methods.ensemble.classifiers import Fit, Model
from knowclust.methods.ensemble.members import GRAPH, HEAD, K_MEANS, Member, SampledRows
from knowclust.postprocess.deadline import Deadline

BLEND = "blend"  # its name beside those of the members
_SHARPNESS = 2.5  # the mean lead of a row's best cluster in self-training, in log probability
_ROUNDS, _LATER_ROUNDS, _SETTLED = 12, 3, 0.01
_TRAINING_NOISE, _FIRST_WEIGHT = 0.01, 1.5
_SURE_ANSWERS_A_CLUSTER, _SURE_ERRORS = 20, 0.002
_HEAD_PAIRS = 10_000
_CLEARLY_ABOVE_CHANCE = 4.0  # in log likelihood
_HEAD_SECONDS = 10  # with less time left, importing torch could take most of it


@dataclass(frozen=True, eq=False)
class Trained:
    """A member after self-training. Its clusters are those of `model`, taken in `order`."""

    model: Model
    unit: float
    order: np.ndarray
    scores: np.ndarray
    proba: np.ndarray
    evidence: float  # of the answers that it was trained on

    def numbered_like(self, proba: np.ndarray) -> "Trained":
        order = match_clusters(proba, self.proba).second
        return replace(self, order=self.order[order], scores=self.scores[:, order], proba=self.proba[:, order])


def tempered(scores: np.ndarray, unit: float) -> np.ndarray:
    """Scores on one scale for all members. No row gets so sure that an answer cannot move it."""
    return -4 * np.log1p((scores.max(axis=1, keepdims=True) - scores) / (4 * unit))


class Ensemble:
    """Each member is trained once for each fold, and last on all the answers."""

    def __init__(self, sample: SampledRows, answers: Answers, n_folds: int, default: Member) -> None:
        self._sample, self._answers, self.default = sample, answers, default
        self._generator = np.random.default_rng(sample.seed)
        n_rows, self._n_clusters = answers.barred.shape
        rows = self._generator.permutation(n_rows)
        self._fold = np.empty(n_rows, int)
        self._fold[rows[np.argsort(~answers.is_named[rows], kind="stable")]] = np.arange(n_rows) % n_folds
        folds = [answers.without(self._fold == fold) for fold in range(n_folds)]
        self.is_validated = len(answers) >= FEWEST_ANSWERS and all(fold.is_named.sum() > 1 for fold in folds)
        self._folds = [Propagation(own, _TRAINING_NOISE) for own in [*folds * self.is_validated, answers]]
        self._validation = Propagation(answers, LEAST_NOISE)
        self._fits: dict[Member, list[Fit]] = {}
        self.trained: dict[Member, list[Trained]] = {}
        self.evidence: dict[Member, float] = {}
        self.blend = Blend(np.array([_SHARPNESS]), np.zeros(self._n_clusters), np.nan)
        self.k_means_suffices = False

    def train(
        self,
        members: Sequence[Member],
        deadline: Deadline,
        earlier: np.ndarray | None = None,
        for_head: Answers | None = None,
    ) -> None:
        """The members go in order, as far as time allows. `earlier` labels are one more start for the last training.

        GraphLK's head may join them if there is `for_head`. Those answers, like `earlier`, are about all rows.
        """
        if not self.is_validated:
            self._search(self.default, earlier)
            return
        for member in dict.fromkeys([K_MEANS, self.default, *members]):
            if member.starts and not ((self.trained and deadline.expired) or self.k_means_suffices):
                self._search(member, earlier)
                self.evidence[member] = self._blend_of_one(self.trained[member]).evidence
                self.k_means_suffices = member == K_MEANS and self._predicts_all(member)
        if for_head is not None and deadline.remaining > _HEAD_SECONDS and self._head_may_help():
            with suppress(TimeoutError):
                self._train_head(for_head, earlier, deadline)
        best = self.trained[max(self.evidence, key=self.evidence.__getitem__)]
        if self._validation.fit_noise(self._blend_of_one(best)(self._held_out(best)[None])) > _TRAINING_NOISE:
            self.evidence = {member: self._blend_of_one(own).evidence for member, own in self.trained.items()}
            for fold in self._folds:
                fold.noise = self._validation.noise
        self.trained = {member: _numbered_like(own, best[-1].proba) for member, own in self.trained.items()}
        self._stack()

    def train_on_the_blend(self, members: Sequence[Member], deadline: Deadline) -> None:
        """A member that found poor clusters by itself may still predict well from the blend's."""
        if not self.is_validated or self.k_means_suffices:
            return
        starts, sharpening = [], max(1, _FIRST_WEIGHT / max(self.blend.weights.sum(), 1e-3))
        for number, fold in enumerate(self._folds):
            fold.restart()
            starts.append(fold.run(sharpening * self.scores(number), 10))
        for member in members:
            if deadline.expired:
                break
            rounds = _LATER_ROUNDS if member.starts else 1
            trained = [self._self_train(member, number, start, rounds) for number, start in enumerate(starts)]
            if (found := self._blend_of_one(trained).evidence) > self.evidence.get(member, -np.inf):
                self.trained[member], self.evidence[member] = trained, found
        self._stack()

    def scores(self, fold: int = -1) -> np.ndarray:
        """The blend's, for the sampled rows."""
        return self.blend(np.array([own[fold].scores for own in self.trained.values()]))

    def table(self) -> pd.DataFrame:
        """Each member's score and weight. A score is 0 if the answers are as likely without features."""
        chance = self._chance() if self.is_validated else np.nan
        names, weights = [member.name for member in self.trained], self.blend.weights
        scores = np.array([*(self.evidence.get(member, np.nan) for member in self.trained), self.blend.evidence])
        return pd.DataFrame({"member": [*names, BLEND], "score": scores - chance, "weight": [*weights, sum(weights)]})

    def models(self) -> dict[Member, dict[str, Any]]:
        """What it takes to score other rows."""
        return {
            member: {
                "space": member.space,
                "model": own[-1].model,
                "unit": own[-1].unit,
                "order": own[-1].order,
                "weight": weight,
            }
            for (member, own), weight in zip(self.trained.items(), self.blend.weights.tolist(), strict=True)
            if weight > 0
        }

    def _chance(self) -> float:
        """The evidence without features."""
        self._validation.restart(self._validation.proba)
        self._validation.run(np.zeros(self._answers.barred.shape), 20)
        return evidence(self._validation)[0]

    def _search(self, member: Member, earlier: np.ndarray | None) -> None:
        trained = []
        for number, fold in enumerate(self._folds):
            starts = [self._start(name, fold.answers) for name in member.starts]
            if earlier is not None and fold is self._folds[-1]:
                starts.insert(0, np.eye(self._n_clusters)[earlier[self._sample.rows]])
            runs = (self._self_train(member, number, start, _ROUNDS) for start in starts)
            trained.append(max(runs, key=lambda run: run.evidence))
        self.trained[member] = [own.numbered_like(trained[-1].proba) for own in trained]

    def _head_may_help(self) -> bool:
        """Its start has seen all the answers, so it would seem to predict a few even if the features said nothing."""
        if self.k_means_suffices:
            return False
        return self.default == GRAPH or max(self.evidence.values()) > self._chance() + _CLEARLY_ABOVE_CHANCE

    def _train_head(self, answers: Answers, earlier: np.ndarray | None, deadline: Deadline) -> None:
        """The heads under GraphLK's priors are averaged, each by how well it predicts the held-out answers."""
        from knowclust.methods.graph_lk import fold_heads  # imports torch

        def check_time() -> None:
            if deadline.expired:
                raise TimeoutError

        sample, features = self._sample, self._sample[HEAD.space]
        held_out = np.zeros((len(answers.barred), len(self._folds)), bool)
        held_out[sample.rows, self._fold] = True
        embedding, formulas = sample.spaces[HEAD.space]["embedding"], answers.formulas(_HEAD_PAIRS, self._generator)
        if not formulas:
            return
        graphs = training_coordinates(embedding), nearby_rows(embedding)
        heads = fold_heads(*graphs, formulas, self._n_clusters, held_out, earlier, self._generator, check_time)

        def trained(head: np.ndarray, fold: Propagation) -> Trained:
            raw = features @ head.T
            model, unit = {"kind": "linear", "slopes": head.T, "offsets": np.zeros(len(head))}, _mean_lead(raw)
            scores = tempered(raw, unit)
            fold.restart()
            proba = fold.run(_SHARPNESS * scores, 2)
            return Trained(model, unit, np.arange(len(head)), scores, proba, evidence(fold)[0])

        found = np.array([self._blend_of_one(list(map(trained, own, self._folds))).evidence for own in heads])
        average = np.tensordot(softmax(found / 2), heads, 1)  # halved, so that a narrow win does not decide alone
        self.trained[HEAD] = list(map(trained, average, self._folds))
        self.evidence[HEAD] = self._blend_of_one(self.trained[HEAD]).evidence

    def _start(self, name: str, answers: Answers) -> np.ndarray:
        if name == "random":
            return self._generator.dirichlet(np.ones(self._n_clusters), len(self._fold))
        proba = np.eye(self._n_clusters)[self._sample.k_means(name, self._n_clusters)]
        allowed = ~answers.barred / (~answers.barred).sum(axis=1, keepdims=True).clip(1)
        return proba[:, match_clusters(allowed, proba).second]

    def _self_train(self, member: Member, number: int, proba: np.ndarray, rounds: int) -> Trained:
        if member not in self._fits:
            assert member.classifier is not None
            features, seed = self._sample[member.space], self._sample.seed
            self._fits[member] = [member.classifier(features, fold.answers.is_named, seed) for fold in self._folds]
        fold = self._folds[number]
        fold.restart()
        for _ in range(rounds):
            model, raw = self._fits[member][number](proba)
            unit = _mean_lead(raw)
            scores, before = tempered(raw, unit), proba
            proba = fold.run(_SHARPNESS * scores, 2)
            if np.abs(proba - before).sum() < _SETTLED * len(proba):
                break
        return Trained(model, unit, np.arange(self._n_clusters), scores, proba, evidence(fold)[0])

    def _held_out(self, trained: list[Trained]) -> np.ndarray:
        """Each row's scores from the fold that held it out."""
        return np.array([own.scores for own in trained])[self._fold, np.arange(len(self._fold))]

    def _blend_of_one(self, trained: list[Trained]) -> Blend:
        return stack(self._held_out(trained)[None], self._validation, np.array([_FIRST_WEIGHT]), np.zeros(1))

    def _predicts_all(self, member: Member) -> bool:
        answers, labels = self._answers, self._held_out(self.trained[member]).argmax(axis=1)
        wrong = (np.equal(*labels[answers.pairs.T]) != answers.together).sum()
        wrong += answers.barred[np.arange(len(labels)), labels].sum()
        return len(answers) >= _SURE_ANSWERS_A_CLUSTER * self._n_clusters and wrong <= _SURE_ERRORS * len(answers)

    def _stack(self) -> None:
        start = _FIRST_WEIGHT * softmax([self.evidence[member] for member in self.trained])
        # Few must-links cannot tell a better member from a lucky one, so what the weights are drawn towards matters.
        favoured = HEAD if HEAD in self.trained else self.default
        default = np.array([float(member == favoured) for member in self.trained])
        self.blend = stack(np.array(list(map(self._held_out, self.trained.values()))), self._validation, start, default)
        if not self.blend.weights.any():  # the rows that no answer names still need a cluster
            self.blend = replace(self.blend, weights=0.1 * (default if default.any() else start))


def _mean_lead(scores: np.ndarray) -> float:
    return float(np.ptp(np.sort(scores, axis=1)[:, -2:], axis=1).mean()) or 1.0


def _numbered_like(trained: list[Trained], proba: np.ndarray) -> list[Trained]:
    last = trained[-1].numbered_like(proba)
    return [own.numbered_like(last.proba) for own in trained]
