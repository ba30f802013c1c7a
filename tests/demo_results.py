"""A few of the demo's results, stored to catch a change of results whose `revision` was forgotten.

After raising a revision, `make run` and then `python tests/demo_results.py` store the new ones.
"""

import json
import math
from pathlib import Path

from knowclust.experiments.records import read_records

STORED = Path(__file__).with_suffix(".json")
# Processors round differently, and training magnifies that.
NETWORK_TOLERANCE, TOLERANCE = 0.01, 1e-4
METRICS = ("nmi", "acc", "mean_score", "plain_size")
# Their training is unstable, so two processors end up to 0.07 apart.
UNSTABLE = ("dcc_ten_clusters", "lk_a_one", "lk_a_must_links")


def summary(record):
    return {
        "fingerprint": record.fingerprint,
        **{name: record.metrics[name] for name in METRICS if name in record.metrics},
    }


def has_network(record):
    return bool(record.precision) or "pretrain_acc" in record.metrics


def is_repeatable(record):
    """On the harder digits, rounding decides between local optima of k-means, and moves ACC by 0.1."""
    drawn_from_a_network = record.knowledge == "implications"
    if drawn_from_a_network or record.method_name in UNSTABLE:
        return False
    return record.source in ("digits_four", "digits_small") or not has_network(record)


def outdated(records, stored=None):
    complaints = []
    for name, then in (stored or json.loads(STORED.read_text())).items():
        now = summary(records[name])
        tolerance = NETWORK_TOLERANCE if has_network(records[name]) else TOLERANCE
        if now["fingerprint"] != then["fingerprint"]:
            complaints.append(f"{name} has new settings or revisions: store its results with tests/demo_results.py")
        elif any(not math.isclose(now[key], then[key], abs_tol=tolerance) for key in METRICS if key in then):
            complaints.append(f"{name} gave {then} and now gives {now}: raise the `revision` of what changed")
    return complaints


if __name__ == "__main__":
    firsts = {}
    for path in sorted(Path("results/demo/runs").glob("*/*.jsonl")):
        for record in read_records(path):
            if is_repeatable(record):
                firsts.setdefault(record.method_name, record)
    STORED.write_text(json.dumps({record.run: summary(record) for record in firsts.values()}, indent=1) + "\n")
