"""Knowledge in plain Python, and optima by enumeration: nothing here uses the library's logic.

A `Rule` pairs a knowclust constraint with predicates that mean the same. To cover another kind of constraint, write a
function `(rng, n_points, n_clusters) -> Rule` and add it to `KINDS`.

A labelling gives each point a cluster number or, where clusters overlap, a set of them. Noise has the empty set.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import knowclust as kc

ATOMS = {"together": kc.Together, "apart": kc.Apart, "triplet": kc.Triplet, "in": kc.In}


@dataclass
class Rule:
    constraint: kc.Constraint
    predicates: list[Callable]  # labels -> bool, one for each single constraint
    weights: list[float] | None = None  # None where the rule is hard
    paid: Callable = lambda labels: 0  # for a soft rule whose cost depends on how far it is broken
    blur: Fraction = Fraction(0)  # how far rounding its numbers to floats can move that cost


def random_formula(rng, n_points, n_clusters, n_rows=1, depth=2):
    """Nested tuples, such as ("or", ("apart", [0], [2]), ("not", ("in", [1], [0, 2]))). `rng` is a random.Random."""
    if depth and rng.random() < 0.7:
        operator = rng.choice(["and", "or", "implies", "not"])
        count = 1 if operator == "not" else 2
        return operator, *(random_formula(rng, n_points, n_clusters, n_rows, depth - 1) for _ in range(count))
    atom = rng.choice(list(ATOMS))
    a, b, c = (rng.choices(range(n_points), k=n_rows) for _ in range(3))
    if atom == "in":
        return atom, a, rng.sample(range(n_clusters), rng.randint(1, n_clusters))
    if atom == "apart":
        return atom, a, [(point + rng.randrange(1, n_points)) % n_points for point in a]
    return (atom, a, b) if atom == "together" else (atom, a, b, c)


def as_constraint(formula):
    match formula:
        case ("not", inner):
            return ~as_constraint(inner)
        case ("and", left, right):
            return as_constraint(left) & as_constraint(right)
        case ("or", left, right):
            return as_constraint(left) | as_constraint(right)
        case ("implies", left, right):
            return as_constraint(left).implies(as_constraint(right))
    return ATOMS[formula[0]](*formula[1:])


def own(label):
    return label if isinstance(label, frozenset) else frozenset([label])


def members(labels, cluster):
    return [point for point, label in enumerate(labels) if cluster in own(label)]


def is_true(formula, row, labels):
    match formula:
        case ("together", a, b):
            return labels[a[row]] == labels[b[row]] != frozenset()
        case ("apart", a, b):
            return not own(labels[a[row]]) & own(labels[b[row]])
        case ("triplet", anchor, positive, negative):
            return own(labels[anchor[row]]) & own(labels[negative[row]]) <= own(labels[positive[row]])
        case ("in", points, clusters):
            return bool(own(labels[points[row]]) & set(clusters))
        case ("not", inner):
            return not is_true(inner, row, labels)
        case ("and", left, right):
            return is_true(left, row, labels) and is_true(right, row, labels)
        case ("or", left, right):
            return is_true(left, row, labels) or is_true(right, row, labels)
        case ("implies", left, right):
            return not is_true(left, row, labels) or is_true(right, row, labels)
    raise ValueError(f"not a formula: {formula}")


def formula_rule(formula, n_rows):
    predicates = [lambda labels, row=row: is_true(formula, row, labels) for row in range(n_rows)]
    return Rule(as_constraint(formula), predicates)


def hard_formula(rng, n_points, n_clusters, deepest=3):
    n_rows = rng.randint(1, 3)
    return formula_rule(random_formula(rng, n_points, n_clusters, n_rows, depth=rng.randint(0, deepest)), n_rows)


def soft_formula(rng, n_points, n_clusters, deepest=3):
    rule = hard_formula(rng, n_points, n_clusters, deepest)
    weights = [rng.choice([0, 0.125, 0.5, 1, 3]) for _ in rule.predicates]
    return Rule(kc.Soft(rule.constraint, weights), rule.predicates, weights)


def hard_atom(rng, n_points, n_clusters):
    return hard_formula(rng, n_points, n_clusters, deepest=0)


def soft_atom(rng, n_points, n_clusters):
    return soft_formula(rng, n_points, n_clusters, deepest=0)


def size(rng, n_points, n_clusters, or_zero=False):
    """Bounds in exact arithmetic, often at a total that some points reach."""
    unit = rng.choice([None, None, None, "mask", 1, Fraction(1, 10), Fraction(10**7, 3), Fraction(1, 7 * 10**9)])
    weights = [
        1 if unit is None else rng.randint(0, 1) if unit == "mask" else unit * rng.randint(0, 4)
        for _ in range(n_points)
    ]
    step = Fraction(1 if unit in (None, "mask") else unit, rng.choice([1, 1, 2]))
    mean = round(sum(weights) / step / (rng.randint(1, n_clusters) if or_zero else n_clusters))
    each, form = rng.random() < 0.3, rng.choice(["min", "max", "both", "both", "exact"])
    lows = [step * max(mean - rng.randint(0, 2), 0) for _ in range(n_clusters if each else 1)]
    highs = [step * (mean + rng.randint(0, 2)) for _ in lows]
    given = {
        "min": {"min": lows},
        "max": {"max": highs},
        "both": {"min": lows, "max": highs},
        "exact": {"exact": highs},
    }[form]

    def holds(labels):
        for cluster in range(n_clusters):
            total = sum(weights[point] for point in members(labels, cluster))
            if or_zero and total == 0:
                continue
            bound = {name: values[cluster if each else 0] for name, values in given.items()}
            if not bound.get("min", 0) <= total <= bound.get("max", total) or total != bound.get("exact", total):
                return False
        return True

    arguments = {name: [float(v) for v in values] if each else float(values[0]) for name, values in given.items()}
    typed = None if unit is None else [bool(w) if unit == "mask" else float(w) for w in weights]
    return Rule(kc.Size(**arguments, weights=typed, or_zero=or_zero), [holds])


def size_or_zero(rng, n_points, n_clusters):
    return size(rng, n_points, n_clusters, or_zero=True)


def mean(rng, n_points, n_clusters):
    """Values of any sign and scale, with bounds that some means reach exactly."""
    unit = rng.choice([1, 1, Fraction(1, 10), Fraction(10**7, 3), Fraction(1, 7 * 10**9)])
    offset = rng.choice([0, 0, -1000, 65])
    values = [unit * (offset + rng.randint(-3, 3)) for _ in range(n_points)]
    some = rng.sample(values, rng.randint(1, n_points))
    low, high = sorted([Fraction(sum(some), len(some)), Fraction(sum(values), n_points) + unit * rng.randint(-1, 1)])
    low, high = rng.choice([(low, high), (low, math.inf), (-math.inf, high)])

    def holds(labels):
        clusters = [members(labels, cluster) for cluster in range(n_clusters)]
        return all(low <= Fraction(sum(values[i] for i in rows), len(rows)) <= high for rows in clusters if rows)

    return Rule(kc.Mean(list(map(float, values)), float(low), float(high)), [holds])


def soft_mean_or_gap(rng, n_points, n_clusters):
    """A soft Mean, or a soft Size with or_zero."""
    weight, is_size = rng.choice([0.25, 1, 3]), rng.random() < 0.5
    values = [rng.choice([0, 1, 1, 2.5] if is_size else [-2, -0.5, 0, 3]) for _ in range(n_points)]
    low, high = sorted(rng.randint(0, 8) / 2 - 2 * (not is_size) for _ in "ab")

    def paid(labels):
        total = 0
        for points in (members(labels, cluster) for cluster in range(n_clusters)):
            held, unit = sum(values[point] for point in points), 1 if is_size else len(points)
            total += min(max(low * unit - held, held - high * unit, 0), held if is_size else math.inf)
        return weight * total

    bound = kc.Size(low, high, weights=values, or_zero=True) if is_size else kc.Mean(values, low, high)
    return Rule(kc.Soft(bound, weight), [], [], paid)


def random_amounts(rng, count):
    """Exact numbers from 1e-9 to 1e15: of one size, of very unequal sizes, or large and nearly equal."""
    form, unit = rng.choice(["alike", "alike", "unequal", "two sizes", "close"]), Fraction(10) ** rng.randint(-9, 12)
    if form == "alike":
        most = rng.choice([4, 1000])
        return [unit * rng.randint(0, most) for _ in range(count)]
    if form == "close":
        digits = rng.randint(5, 14)
        unit = 1 if digits > 11 else Fraction(10) ** rng.randint(-9, 0)
        return [unit * (rng.randint(0, 2) * 10**digits + rng.randint(0, 3)) for _ in range(count)]
    units = [Fraction(10) ** rng.randint(-9, 13) for _ in range(2 if form == "two sizes" else count)]
    return [rng.choice(units) * rng.randint(0, 99) for _ in range(count)]


def scaled_bound(rng, n_points, n_clusters, typical_cost):
    """A hard or soft total or mean of `random_amounts`, with bounds at or just beside what some labels reach."""
    is_mean, is_soft = rng.random() < 0.4, rng.random() < 0.5
    or_zero = not is_mean and rng.random() < 0.3
    while True:
        values = [amount * rng.choice([1, 1, -1 if is_mean else 1]) for amount in random_amounts(rng, n_points)]
        labels = rng.choices(range(n_clusters), k=n_points)
        held = [[values[i] for i in members(labels, cluster)] for cluster in range(n_clusters)]
        reached = [Fraction(sum(some), len(some) if is_mean else 1) for some in held if some]
        step = min((abs(a - b) for a, b in combinations([0, *values], 2) if a != b), default=1)
        low, high = sorted(end(reached) + step * rng.choice([0, 0, -1, 1]) for end in (min, max))
        low, high = (low, high) if is_mean else (max(low, 0), max(high, 0))
        low, high = rng.choice([(low, high), (low, math.inf), (-math.inf if is_mean else 0, high)])
        bounds = [bound for bound in (low, high) if abs(bound) < math.inf]
        groups = [some for count in range(n_points) for some in combinations(values, count + 1)]
        is_exact = all(number % 1 == 0 for number in [*values, *bounds]) and sum(map(abs, values)) < 10**15
        # Floats cannot settle a hard bound that some group misses only in the last digits.
        misses = (
            (abs(sum(some) - bound * (len(some) if is_mean else 1)), some, bound) for some in groups for bound in bounds
        )
        if (
            is_soft
            or is_exact
            or not any(0 < miss < 1e-13 * (sum(map(abs, some)) + abs(bound)) for miss, some, bound in misses)
        ):
            break

    @cache
    def past(rows):
        total, unit = sum(values[i] for i in rows), len(rows) if is_mean else 1
        excess = max(low * unit - total, total - high * unit, 0) if unit else 0
        return min(excess, total) if or_zero else excess

    def excess(labels):
        return sum(past(tuple(members(labels, cluster))) for cluster in range(n_clusters))

    typed = list(map(float, values))
    if is_mean:
        bound = kc.Mean(typed, float(low), float(high))
    else:
        bound = kc.Size(float(low), float(high), weights=typed, or_zero=or_zero)
    if not is_soft:
        return Rule(bound, [lambda labels: not excess(labels)])
    size = max(map(abs, values)) or 1
    weight = rng.choice(
        [Fraction(10) ** rng.randint(-9, 15), Fraction(typical_cost) / size, Fraction(typical_cost) / step]
    )
    blur = 0 if is_exact else weight * (sum(map(abs, values)) + n_points * max(map(abs, bounds))) / 10**14
    return Rule(kc.Soft(bound, float(weight)), [], [], lambda labels: weight * excess(labels), blur)


def random_ratio(rng):
    """Simple fractions, which counts can meet exactly, and numbers just beside them."""
    denominator = rng.randint(1, 6)
    ratio = Fraction(rng.randint(0, denominator), denominator) + Fraction(rng.choice([0, 0, 0, -1, 1]), 10**8)
    return min(max(ratio, 0), 1)


def share(rng, n_points, n_clusters):
    mask = [rng.random() < 0.5 for _ in range(n_points)]
    low, high = sorted([random_ratio(rng), random_ratio(rng)])
    low, high = rng.choice([(low, high), (low, 1), (0, high)])

    def holds(labels):
        clusters = [members(labels, cluster) for cluster in range(n_clusters)]
        return all(low <= Fraction(sum(mask[i] for i in points), len(points)) <= high for points in clusters if points)

    return Rule(kc.Share(mask, min=float(low), max=float(high)), [holds])


def balance(rng, n_points, n_clusters):
    ratio = random_ratio(rng)

    def holds(labels):
        sizes = [len(members(labels, cluster)) for cluster in range(n_clusters)]
        return min(sizes) >= ratio * max(sizes)

    return Rule(kc.Balance(float(ratio)), [holds])


def span(rng, n_points, n_clusters):
    points = rng.sample(range(n_points), rng.randint(0, n_points))
    low = rng.choice([0, 0, 0, 1, 2, 2, 3])
    high = rng.choice([low, max(low, 1), low + 1, low + 2])
    given = rng.choice([points, [point in points for point in range(n_points)]])
    return Rule(
        kc.Span(given, min=low, max=high),
        [lambda labels: low <= len({cluster for point in points for cluster in own(labels[point])}) <= high],
    )


def neighbors(rng, n_points, n_clusters):
    density = rng.choice([0.3, 0.6, 0.9])
    graph = [[rng.choice([1, 0.5, 7]) * (rng.random() < density) for _ in range(n_points)] for _ in range(n_points)]
    lists = [[j for j, entry in enumerate(row) if entry and j != i] for i, row in enumerate(graph)]
    ratio, count = (random_ratio(rng), None) if rng.random() < 0.7 else (None, rng.randint(0, 2))

    def holds(labels):
        return all(
            sum(cluster in own(labels[j]) for j in others) >= (count if ratio is None else ratio * len(others))
            for i, others in enumerate(lists)
            for cluster in own(labels[i])
        )

    return Rule(kc.Neighbors(graph, share=None if ratio is None else float(ratio), count=count), [holds])


def n_pieces(points, borders):
    pieces = [{point} for point in points]
    for border in borders:
        if set(border) <= set(points):
            joined = set().union(*(piece for piece in pieces if piece & set(border)))
            pieces = [piece for piece in pieces if not piece & joined] + [joined]
    return len(pieces)


def connected(rng, n_points, n_clusters):
    """Hard or soft. Only one side names each border."""
    density, weight = rng.choice([0.25, 0.4, 0.6]), rng.choice([None, None, None, 0, 0.5, 3])
    borders = [rng.sample(pair, 2) for pair in combinations(range(n_points), 2) if rng.random() < density]
    constraint = kc.Connected([[[i, j] in borders for j in range(n_points)] for i in range(n_points)])

    def further(labels):
        return sum(max(n_pieces(members(labels, cluster), borders) - 1, 0) for cluster in range(n_clusters))

    if weight is None:
        return Rule(constraint, [lambda labels: not further(labels)])
    return Rule(kc.Soft(constraint, weight), [], [], lambda labels: weight * further(labels))


def weighted_balance(rng, n_points, n_clusters):
    """Hard or soft, in any unit."""
    ratio, unit = random_ratio(rng), Fraction(10) ** rng.choice([0, 0, -1, -9, 9])
    weights, price = [unit * rng.randrange(5) for _ in range(n_points)], rng.choice([None, None, 0.5])
    constraint = kc.Balance(float(ratio), weights=list(map(float, weights)))

    def lacking(labels):
        totals = [sum(weights[point] for point in members(labels, cluster)) for cluster in range(n_clusters)]
        return sum(max(ratio * other - own, 0) for own, other in product(totals, totals))

    if price is None:
        return Rule(constraint, [lambda labels: not lacking(labels)])
    return Rule(kc.Soft(constraint, price / float(unit)), [], [], lambda labels: price * float(lacking(labels) / unit))


def random_geometry(rng, n_points):
    """Points on a grid, their squared distances, and one of those or a number between them."""
    dimensions = rng.choice([1, 2, 12])
    X = [[rng.randrange(4) for _ in range(dimensions)] for _ in range(n_points)]
    pairs = combinations(range(n_points), 2)
    squared = {(i, j): sum((a - b) ** 2 for a, b in zip(X[i], X[j], strict=True)) for i, j in pairs}
    return X, squared, rng.choice(list(squared.values())) + rng.choice([0, 0, 0.5])


def max_diameter(rng, n_points, n_clusters):
    X, squared, limit = random_geometry(rng, n_points)
    far = [pair for pair in squared if squared[pair] > limit]
    return Rule(
        kc.MaxDiameter(X, math.sqrt(limit)), [lambda labels: not any(own(labels[i]) & own(labels[j]) for i, j in far)]
    )


def min_split(rng, n_points, n_clusters):
    X, squared, limit = random_geometry(rng, n_points)
    close = [pair for pair in squared if squared[pair] < limit]
    return Rule(kc.MinSplit(X, math.sqrt(limit)), [lambda labels: all(labels[i] == labels[j] for i, j in close)])


def soft_count(rng, n_points, n_clusters):
    """A soft Size or Share."""
    weight, weights = rng.choice([0, 0.25, 1, 3]), [rng.choice([0, 1, 1, 2.5]) for _ in range(n_points)]
    mask, is_size = [rng.random() < 0.5 for _ in range(n_points)], rng.random() < 0.5
    low, high = sorted(rng.randint(0, 6) / (2 if is_size else 6) for _ in "ab")

    def paid(labels):
        total = 0
        for points in (members(labels, cluster) for cluster in range(n_clusters)):
            held, unit = sum((weights if is_size else mask)[point] for point in points), 1 if is_size else len(points)
            total += max(low * unit - held, held - high * unit, 0)
        return weight * total

    count = kc.Size(low, high, weights=weights) if is_size else kc.Share(mask, low, high)
    return Rule(kc.Soft(count, weight), [], [], paid)


def overlap(rng, n_points, n_clusters):
    """Not in `KINDS`, because it changes which labellings exist: see `optimum`."""
    low = rng.choice([1, 1, 1, 2])
    high = rng.choice([low, 2, 2, 3])
    return Rule(kc.Overlap(low, high), [lambda labels: all(low <= len(own(label)) <= high for label in labels)])


OTHER_KINDS = [size, share, balance, span, neighbors, max_diameter, min_split]
GAPS_AND_MEANS = [size_or_zero, mean]
KINDS = [hard_formula, soft_formula] * 3 + OTHER_KINDS
OVERLAP_KINDS = [hard_atom, soft_atom] * 3 + OTHER_KINDS


def random_rules(rng, n_points, n_clusters, kinds=KINDS):
    return [rng.choice(kinds)(rng, n_points, n_clusters) for _ in range(rng.randint(1, 5))]


def random_cost(rng, n_points, n_clusters, forbidden=0.0):
    """Costs with or without ties; about a share `forbidden` are infinite, but never a whole row."""
    draw = rng.choice([lambda: rng.uniform(-2, 2), lambda: rng.randrange(3)])
    return [
        [math.inf if cluster != kept and rng.random() < forbidden else draw() for cluster in range(n_clusters)]
        for kept in rng.choices(range(n_clusters), k=n_points)
    ]


def penalty(rules, labels):
    """The weights of the broken soft rules, or inf if a hard one is broken."""
    total = sum(rule.paid(labels) for rule in rules)
    for rule in rules:
        for row, predicate in enumerate(rule.predicates):
            if not predicate(labels):
                if rule.weights is None:
                    return math.inf
                total += rule.weights[row]
    return total


def total_cost(rules, cost, labels):
    chosen = sum(row[cluster] for row, label in zip(cost, labels, strict=True) for cluster in own(label))
    return chosen + penalty(rules, labels)


def cluster_sets(n_clusters):
    return [frozenset(some) for count in range(n_clusters) for some in combinations(range(n_clusters), count + 1)]


def optimum(rules, cost):
    """The least total cost over all labels, or all sets of labels if a rule is an Overlap; inf if none are valid."""
    n_clusters = len(cost[0])
    overlaps = [rule for rule in rules if isinstance(rule.constraint, kc.Overlap)]
    choices = (
        [some for some in cluster_sets(n_clusters) if not penalty(overlaps, [some])] if overlaps else range(n_clusters)
    )
    return min((total_cost(rules, cost, labels) for labels in product(choices, repeat=len(cost))), default=math.inf)


def singles(rules):
    """A rule for each single hard constraint, by that constraint."""
    return {
        single: Rule(single, [predicate])
        for rule in rules
        if rule.weights is None
        for single, predicate in zip(rule.constraint, rule.predicates, strict=True)
    }


def is_minimal_conflict(conflict, rules, cost):
    """Whether these single constraints clash, and no longer do without any one of them, Overlap aside."""
    by_single = singles(rules)
    chosen = [by_single[single] for single in conflict]
    others = (chosen[:i] + chosen[i + 1 :] for i, single in enumerate(conflict) if not isinstance(single, kc.Overlap))
    return optimum(chosen, cost) == math.inf and all(optimum(fewer, cost) < math.inf for fewer in others)
