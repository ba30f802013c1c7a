"""Whether IDECLK's defaults learn: implications on digits and MNIST, and random pairs on digits.

    python benchmarks/learning_rules.py --data "$KNOWCLUST_DATA" --models models/

A second table shows whether true rules cost accuracy, over ten seeds on digits.
MNIST is its first 10,000 rows, with the laptop preset's SDAE and IDEC; without --data it is left out. The starting
models are kept in --models and reused. Seconds are IDECLK's CPU time on one thread. A missed target gives status 1.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

import knowclust as kc
from knowclust.experiments.configuration import entry, load_config
from knowclust.experiments.datasets import Dataset, locate, prepare
from knowclust.experiments.generators import pairs
from knowclust.experiments.generators.implications import Atom, implication, random_implications

CONFIG = Path(__file__).parents[1] / "config"
N_RULES, N_HELD_OUT, HELD_OUT_SEED, N_PAIRS = 100, 1000, 1_000_000, 1000
LEAST_REMOVED, LEAST_GAIN = 0.8, 0.03
N_TRUE_RULES, MOST_LOSS = 300, 0.02
PAIR_KINDS = {"any pairs": False, "must-links": True}


def starting_models(data: Dataset, seed: int, folder: Path, settings: dict[str, Any]) -> tuple[Any, Any]:
    """A fitted SDAEKMeans, and the IDEC that goes on from it."""

    def kept(name: str, estimator: Any, **start: Any) -> Any:
        path = folder / f"{data.title}-{name}-{seed}.zip"
        if not path.exists():
            kc.save(estimator(data.n_clusters, random_state=seed, **start, **settings.get(name, {})).fit(data.X), path)
        return kc.load(path)

    sdae = kept("sdae", kc.SDAEKMeans)
    return sdae, kept("idec", kc.IDEC, init=sdae)


def learned(data: Dataset, init: Any, knowledge: Any, seed: int) -> tuple[np.ndarray, float]:
    began = time.process_time()
    labels = kc.IDECLK(data.n_clusters, init=init, random_state=seed).fit_predict(data.X, constraints=knowledge)
    return labels, time.process_time() - began


def before_and_after(data: Dataset, knowledge: Any, *labellings: np.ndarray) -> tuple[list[int], list[float]]:
    violated = [kc.check(knowledge, labels, data.n_clusters).n_violated for labels in labellings]
    return violated, [kc.metrics.accuracy(data.y, labels) for labels in labellings]


def show(*cells: Any) -> None:
    def text(value: Any) -> str:
        if isinstance(value, list):
            return " -> ".join(map(text, value))
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    print("|", " | ".join(map(text, cells)), "|", flush=True)


def learns_rules(data: Dataset, idec: Any, seed: int) -> bool:
    rules = random_implications(data.y, idec.labels_, N_RULES, seed)
    held_out = random_implications(data.y, idec.labels_, N_HELD_OUT, HELD_OUT_SEED + seed)
    labels, seconds = learned(data, idec, rules, seed)
    violated, accuracy = before_and_after(data, rules, idec.labels_, labels)
    unseen, _ = before_and_after(data, held_out, idec.labels_, labels)
    show(data.title, seed, f"{N_RULES} rules", violated, unseen, accuracy, round(seconds))
    return violated[1] <= (1 - LEAST_REMOVED) * violated[0] and accuracy[1] >= accuracy[0]


def learns_pairs(data: Dataset, sdae: Any, idec: Any, seed: int) -> bool:
    given, held_out = (
        pairs.generate(data, count, seed, None, first_seed=first_seed).constraints
        for count, first_seed in [(N_PAIRS, 0), (N_HELD_OUT, HELD_OUT_SEED)]
    )
    labels, seconds = learned(data, sdae, given, seed)
    violated, accuracy = before_and_after(data, given, idec.labels_, labels)
    unseen, _ = before_and_after(data, held_out, idec.labels_, labels)
    show(data.title, seed, f"{N_PAIRS:,} pairs", violated, unseen, accuracy, round(seconds))
    return accuracy[1] >= accuracy[0] + LEAST_GAIN and len(np.unique(labels)) == data.n_clusters


def true_rules(classes: np.ndarray, must_links: bool, seed: int) -> list[kc.Formula]:
    """Rules in which three random pairs imply a fourth. Each pair is Together or Apart as the classes say."""
    rng, rows = np.random.default_rng(seed), np.arange(len(classes))

    def pair() -> Atom:
        a = int(rng.integers(len(classes)))
        b = int(rng.choice(rows[((classes == classes[a]) | (not must_links)) & (rows != a)]))
        return a, b, bool(classes[a] == classes[b])

    return [implication([pair(), pair(), pair()], [pair()]) for _ in range(N_TRUE_RULES)]


def costs_no_accuracy(data: Dataset, kind: str, seeds: list[int], folder: Path) -> bool:
    """IDECLK and IDEC both go on from the seed's autoencoder."""
    gains = []
    for seed in seeds:
        sdae, idec = starting_models(data, seed, folder, {})
        rules = true_rules(data.y, PAIR_KINDS[kind], seed)
        labels, seconds = learned(data, sdae, rules, seed)
        violated, accuracy = before_and_after(data, rules, idec.labels_, labels)
        gains.append(accuracy[1] - accuracy[0])
        show(kind, seed, violated, accuracy, gains[-1], len(np.unique(labels)), round(seconds))
    show(kind, "mean", "", "", np.mean(gains), "", "")
    return bool(np.mean(gains) > 0 and min(gains) >= -MOST_LOSS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder that holds mnist/")
    parser.add_argument("--models", type=Path, required=True, help="where the starting models are kept")
    parser.add_argument("--digits-seeds", type=int, nargs="*", default=[2, 3, 4], help="each has its own start")
    parser.add_argument("--mnist-seeds", type=int, nargs="*", default=[1, 2], help="all start from seed 0's IDEC")
    parser.add_argument("--true-rule-seeds", type=int, nargs="*", default=list(range(10)), help="of the second table")
    arguments = parser.parse_args()
    arguments.models.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    threadpool_limits(1)

    show("Data", "Seed", "Knowledge", "Violated, IDEC -> IDECLK", f"Of {N_HELD_OUT:,} held out", "ACC", "Seconds")
    show(*["---"] * 7)
    met = []
    X, y = load_digits(return_X_y=True)
    digits = Dataset(X, y, n_clusters=10, title="digits")
    for seed in arguments.digits_seeds:
        sdae, idec = starting_models(digits, seed, arguments.models, {})
        met += [learns_rules(digits, idec, seed), learns_pairs(digits, sdae, idec, seed)]
    if arguments.data:
        config = load_config(CONFIG, {"preset": "laptop"})
        spec = config["datasets"]["mnist"]
        mnist = prepare(spec, locate(spec, arguments.data, arguments.data)).head(10_000)
        settings = {name: entry(config, "methods", name)["settings"] for name in ("sdae", "idec")}
        _, idec = starting_models(mnist, 0, arguments.models, settings)
        met += [learns_rules(mnist, idec, seed) for seed in arguments.mnist_seeds]
    if arguments.true_rule_seeds:
        print()
        show(f"{N_TRUE_RULES} true rules over", "Seed", "Violated", "ACC", "Gain", "Clusters", "Seconds")
        show(*["---"] * 7)
        met += [costs_no_accuracy(digits, kind, arguments.true_rule_seeds, arguments.models) for kind in PAIR_KINDS]
    if not all(met):
        raise SystemExit(f"{met.count(False)} of {len(met)} checks missed their target")


if __name__ == "__main__":
    main()
