"""Writes the examples' tables again. The pupils, customers and ranks are made up; the digits come with scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

HERE = Path(__file__).parent
GIRLS = "Ada Amira Bea Chloé Dana Elif Freya Gita Hana Ines Jade Kira Lena Maya Nora Olga Priya Rosa Sara Tess Uma"
BOYS = "Aron Ben Carlos Dev Emil Farid Gus Hugo Ivan Jonas Kofi Liam Mateo Nils Omar Pavel Quinn Ravi Sam Theo Umar"


def pupils(generator: np.random.Generator) -> None:
    sexes = dict.fromkeys([*GIRLS.split(), "Vera", "Wanda", "Yara"], "F")
    sexes |= dict.fromkeys([*BOYS.split(), "Viktor", "Wim", "Yusuf"], "M")
    names, n = sorted(sexes), len(sexes)
    level = generator.normal(size=n)
    table = {
        "name": names,
        "sex": [sexes[name] for name in names],
        "maths": (65 + 12 * level + generator.normal(0, 6, n)).clip(0, 100).round().astype(int),
        "reading_age": (11 + level + generator.normal(0, 0.7, n)).round(1),
        "language": generator.choice(["French", "German", "Spanish"], n),
        "support": np.where(level.argsort().argsort() < 8, "yes", "no"),
    }
    pd.DataFrame(table).to_csv(HERE / "classes" / "pupils.csv", index=False)


def customers(generator: np.random.Generator) -> None:
    n, n_new = 610, 10
    kind = generator.integers(4, size=n)
    table = pd.DataFrame(
        {
            "customer": [f"C{number:04}" for number in range(1, n + 1)],
            "sex": np.where(generator.random(n) < np.array([0.7, 0.55, 0.45, 0.3])[kind], "F", "M"),
            "age": generator.normal(np.array([26, 38, 64, 49])[kind], 6).clip(18).round().astype(int),
            "income": generator.normal(np.array([24, 45, 33, 78])[kind], 7).clip(8).round().astype(int) * 1000,
            "orders": generator.poisson(np.array([14, 25, 4, 9])[kind]),
            "channel": np.where(generator.random(n) < np.array([0.9, 0.8, 0.1, 0.3])[kind], "online", "shop"),
        }
    )
    table[:-n_new].to_csv(HERE / "segments" / "customers.csv", index=False)
    table.to_csv(HERE / "segments" / "next_month.csv", index=False)


def ratings(generator: np.random.Generator) -> None:
    names = sorted([*GIRLS.split()[:12], *BOYS.split()[:12]])
    appeal = {"Bridge": 1.0, "Compost": -0.5, "Drone": 1.5, "Kiln": 0.0, "Loom": -1.0, "Radio": 0.5, "Sundial": -0.3}
    liking = pd.DataFrame(generator.normal(list(appeal.values()), 1, (len(names), len(appeal))), names, list(appeal))
    ranks = liking.rank(axis=1, ascending=False)
    ranks.where(ranks <= 4).astype("Int64").to_csv(HERE / "projects" / "ranks.csv", index_label="student")


def stops(generator: np.random.Generator) -> None:
    n = 150
    towns = np.array([[52.00, 5.00], [52.06, 5.14], [51.95, 5.17]])[generator.choice(3, n, p=[0.5, 0.3, 0.2])]
    lat, lon = generator.normal(towns, [0.022, 0.036]).round(4).T
    notes = [
        ["ring the bell", "the bell is broken", "ring twice", "ring and wait"],
        ["fragile glass", "glass inside", "fragile parcel", "keep the glass upright"],
        ["leave with a neighbour", "neighbour has the key", "leave at the back door", "key under the back step"],
    ]
    note = ["; ".join(generator.choice(notes[topic], 2, replace=False)) for topic in generator.integers(3, size=n)]
    table = {"stop": [f"S{number:03}" for number in range(1, n + 1)], "lat": lat, "lon": lon}
    table |= {"kg": generator.integers(2, 30, n), "note": note}
    pd.DataFrame(table).to_csv(HERE / "deliveries" / "stops.csv", index=False)


def digits(generator: np.random.Generator) -> None:
    pixels, digit = load_digits(return_X_y=True)
    np.save(HERE / "embeddings" / "digits.npy", PCA(20, svd_solver="full").fit_transform(pixels).astype(np.float32))
    np.savez_compressed(HERE / "embeddings" / "pictures.npz", X=pixels.reshape(-1, 8, 8).astype(np.uint8))
    pairs = []
    for number, a in enumerate(generator.permutation(len(digit))[:300]):
        same = number % 2 == 0
        b = generator.choice(np.setdiff1d(np.flatnonzero((digit == digit[a]) == same), a))
        pairs.append({"a": a, "b": b, "relation": "same" if same else "different"})
    pd.DataFrame(pairs).to_csv(HERE / "embeddings" / "pairs.csv", index=False)


if __name__ == "__main__":
    for write in (pupils, customers, ratings, stops, digits):
        write(np.random.default_rng(0))
