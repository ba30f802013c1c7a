"""A Series or DataFrame whose index is in another order than the rows' is refused, wherever rows are given."""

import numpy as np
import pandas as pd
import pytest

import knowclust as kc
from knowclust.tables import parse_rules

FRAME = pd.DataFrame({"x": [0.1, 0.2, 0.8, 0.9], "y": [0.9, 0.8, 0.2, 0.1]}, index=[3, 1, 0, 2])
LABELS = pd.Series([0, 1, 0, 1], FRAME.index)
MAKERS = {
    "Share": lambda rows: kc.Share(rows.x > 0.5, min=0.5),
    "Size": lambda rows: kc.Size(max=1, weights=rows.x > 0.5),
    "Mean": lambda rows: kc.Mean(rows.x, min=0.3),
    "Soft": lambda rows: kc.Soft(kc.Mean(rows.x, min=0.3)),
    "Span": lambda rows: kc.Span(rows.x > 0.5, min=2),
    "In": lambda rows: ~kc.In(rows.x > 0.85, 0),
    "MaxDiameter": lambda rows: kc.MaxDiameter(rows, 1),
    "MinSplit": lambda rows: kc.MinSplit(rows, 0.1),
    "from_labels": lambda rows: kc.from_labels(LABELS[rows.index]),
    "rules": lambda rows: parse_rules("apart(3, 1)", rows),
}
USES = {
    "refine": lambda rule: kc.refine(rule, proba=FRAME),
    "assign": lambda rule: kc.assign(FRAME, rule, best="high"),
    "estimator": lambda rule: kc.ConstrainedKMeans(2).fit(FRAME, constraints=rule),
    "counts": lambda rule: kc.RIM(2).fit(FRAME, constraints=kc.Size(exact=[1, 1], weights=FRAME.sort_index().x > 0.5)),
    "auto": lambda rule: kc.AutoClusterer(2).fit(FRAME, constraints=rule),
    "mix": lambda rule: kc.MixedGroups(2).fit(FRAME, constraints=rule),
    "predict": lambda rule: kc.AutoClusterer(2).fit(FRAME).predict(FRAME, constraints=rule),
    "another constraint": lambda rule: kc.check([MAKERS["Mean"](FRAME), rule], [0, 1, 0, 1]),
    "describe": lambda rule: kc.describe(FRAME, LABELS.sort_index()),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_each_kind_remembers_its_rows(make):
    assert kc.check(make(FRAME), LABELS).n_violated == 0
    with pytest.raises(ValueError, match="has 0 in row 0, where the other rows have 3"):
        kc.check(make(FRAME.sort_index()), LABELS)


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_each_use_compares_the_order(use):
    with pytest.raises(ValueError, match=r"\.loc\[frame\.index\]"):
        use(MAKERS["Share"](FRAME.sort_index()))


def test_values_without_labels_go_by_position():
    named, mask = LABELS.set_axis(list("abcd")), np.array([True, True, False, False])
    assert kc.check(kc.Share(pd.Series(mask), min=0.5), named).ok and kc.check(kc.Share(mask, min=0.5), LABELS).ok
    assert kc.check(parse_rules("size == 2", FRAME), named).ok
    with pytest.raises(ValueError, match="has 'w' in row 0"):
        kc.check(kc.Share(pd.Series(mask, list("wxyz")), min=0.5), named)
