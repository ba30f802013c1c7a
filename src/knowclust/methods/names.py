"""The estimators' names. `knowclust --help` lists them, so this module imports nothing heavy."""

from difflib import get_close_matches

METHODS = [
    "ConstrainedKMeans",
    "COPKMeans",
    "DCC",
    "DCCC",
    "GraphLK",
    "IDEC",
    "IDECLK",
    "MMC",
    "MPCKMeans",
    "PairEnsemble",
    "PCKMeans",
    "RIM",
    "SCANLK",
    "SDAEKMeans",
]


def method_named(text: object) -> str:
    """One of METHODS or "auto", typed in any letter case and with or without dashes."""
    known = {name.lower(): name for name in ["auto", *METHODS]}
    if (typed := str(text).lower().replace("-", "").replace("_", "")) in known:
        return known[typed]
    nearest = "".join(f" (did you mean {known[name]}?)" for name in get_close_matches(typed, known, n=1))
    raise ValueError(f"the method {text!r} is unknown{nearest}; choose auto or one of {', '.join(METHODS)}")
