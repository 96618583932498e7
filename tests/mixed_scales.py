"""Compare the package with big integers on seeded tables that mix scales.

python tests/mixed_scales.py [TABLES [FIRST_SEED]]

The default is 100,000 tables. Each mismatch is printed with its seed, and makes the exit code 1.
The answers come from signed circuits, found with FLINT's determinants and none of the package.
"""

import itertools
import math
import random
import sys
import time
import warnings
from decimal import Decimal
from fractions import Fraction

import flint
import numpy as np
import slow

import labelings as lb

OTHER_SAMPLERS = ("chain", "lazy-walk", "walk", "recursive", "gaussian")
# Where the arithmetic changes path: slopes as floats, minors, sums and exact floats, and int64.
THRESHOLD_BITS = (12, 24, 25, 26, 33, 48, 49, 50, 52, 53, 54, 62, 63, 64)
# Around the exact powers of ten, and the ends of the range of float32 and float64.
EXPONENTS = (0, 0, 0, -1, -3, -15, -17, -22, -23, 15, 22, 23, -40, 36, -160, 150, -300, -318, 280)


def table(seed):
    """A table of up to 9 rows and 5 columns, and whether its neuron has a bias."""
    rng = random.Random(seed)
    bias = rng.random() < 0.6
    n, d = rng.randint(3, 9), rng.choice([1, 2, 2, 3, 3, 3, 4, 4, 4, 5 - bias])
    low, high = rng.choice([(0, 1), (0, 2), (0, 2), (-1, 1), (-2, 2), (-9, 9)])
    rows = [[rng.randint(low, high) for _ in range(d)] for _ in range(n)]
    for change in rng.choices(CHANGES, k=rng.choice([1, 1, 2, 3])):
        change(rows, rng)
    rng.shuffle(rows)
    return rng.choice(FORMS)(rows, rng), bias


def _large(rng):
    if rng.random() < 0.5:
        return 2 ** rng.choice(THRESHOLD_BITS) + rng.randint(-2, 2)
    return 1 + rng.getrandbits(rng.choice([rng.randint(8, 48), rng.randint(8, 140)]))


def _outlying_row(rows, rng):
    size = _large(rng)
    rows[rng.randrange(len(rows))] = [rng.randint(-size, size) for _ in rows[0]]


def _outlying_column(rows, rng):
    j, size, noise = rng.randrange(len(rows[0])), _large(rng), rng.randint(0, 1)
    for row in rows:
        row[j] = row[j] * size + rng.randint(-noise, noise)


def _outlying_entry(rows, rng):
    rng.choice(rows)[rng.randrange(len(rows[0]))] = rng.choice([-1, 1]) * _large(rng)


def _offset_column(rows, rng):
    j, offset = rng.randrange(len(rows[0])), _large(rng)
    for row in rows:
        row[j] += offset


def _minors_near_a_threshold(rows, rng):
    size = round(2 ** (rng.choice([25, 49, 53]) / len(rows[0]) + rng.uniform(-1.5, 0.5)))
    for row in rows:
        row[:] = [rng.randint(-size, size) for _ in row]
    _dependent_row(rows, rng)


def _near_ties(rows, rng):
    size = _large(rng)
    for row in rows:
        row[:] = [x * size + rng.choice([0, 0, 0, 1, -1]) for x in row]


def _dependent_row(rows, rng):
    """On the line through two others, or in their span."""
    (a, b, c), s = rng.sample(rows, 3), rng.randint(-2, 3)
    t = rng.choice([1 - s, rng.randint(-2, 2)])
    c[:] = [s * x + t * y for x, y in zip(a, b, strict=True)]


def _repeated_row(rows, rng):
    (a, b), factor = rng.sample(rows, 2), rng.choice([1, 1, -1, 0, 3, _large(rng)])
    b[:] = [factor * x for x in a]


def _shear(rows, rng):
    size, j, k = _large(rng), rng.randrange(len(rows[0])), rng.randrange(len(rows[0]))
    for row in rows:
        row[j] += size * row[k]


CHANGES = (
    *[_outlying_row] * 3,
    *(_outlying_column, _outlying_entry, _offset_column, _minors_near_a_threshold),
    *(_near_ties, _dependent_row, _repeated_row, _shear),
)


def _integers(rows, rng):
    fits = max(abs(x) for row in rows for x in row) < 2**63
    return np.array(rows, np.int64 if fits else object)


def _decimals(rows, rng):
    by_row = [rng.choice(EXPONENTS) if rng.random() < 0.1 else 0 for _ in rows]
    by_column = [rng.choice(EXPONENTS) for _ in rows[0]]
    return np.array(
        [
            [Decimal(f"{x}e{i + j}") for x, j in zip(row, by_column, strict=True)]
            for row, i in zip(rows, by_row, strict=True)
        ]
    )


def _floats(rows, rng):
    with np.errstate(over="ignore"):
        return np.nan_to_num(_decimals(rows, rng).astype(rng.choice([float, float, np.float32])))


def _standardised(rows, rng):
    X = np.array(rows, float)
    return (X - X.mean(axis=0)) / (np.abs(X).max(axis=0) + 0.3)


def _fractions(rows, rng):
    bottoms = [rng.choice([1, 3, 7, _large(rng)]) for _ in rows]
    return np.array([[Fraction(x, k) for x in row] for row, k in zip(rows, bottoms, strict=True)])


FORMS = (*[_integers] * 7, _floats, _floats, _decimals, _standardised, _fractions)


def labelings_of(rows):
    """Each labeling as a number, with row `e` at bit `e`: those that agree with no signed circuit.

    A zero row has the label 1. Every circuit lies within some rank + 1 rows of full rank.
    """
    live = [e for e, row in enumerate(rows) if any(row)]
    zero = sum(1 << e for e in range(len(rows)) if e not in live)
    codes = np.arange(2 ** len(rows))
    codes = codes[codes & zero == zero]
    if not live:
        return codes
    scales = [math.lcm(*(x.denominator for x in row)) for row in rows]
    whole = [[int(x * k) for x in row] for row, k in zip(rows, scales, strict=True)]
    reduced, _, rank = flint.fmpz_mat(whole).rref()
    kept = [next(j for j, x in enumerate(row) if x) for row in reduced.tolist()[:rank]]
    whole = [[flint.fmpz(row[j]) for j in kept] for row in whole]
    minors = {
        chosen: flint.fmpz_mat([whole[e] for e in chosen]).det()
        for chosen in itertools.combinations(live, rank)
    }
    for chosen in itertools.combinations(live, rank + 1):
        support = positive = 0
        for k, e in enumerate(chosen):
            if minor := minors[chosen[:k] + chosen[k + 1 :]]:
                support |= 1 << e
                positive |= ((minor > 0) ^ (k % 2)) << e
        if support:
            codes = codes[(codes & support != positive) & (~codes & support != positive)]
    return codes


def codes_of(labels):
    return np.asarray(labels) @ (1 << np.arange(np.shape(labels)[-1]))


def mismatches(seed, samplers=OTHER_SAMPLERS):
    """The names of the results that are wrong for one table."""
    (X, bias), rng = table(seed), np.random.default_rng(seed)
    rows, n = slow.with_ones(X) if bias else slow.exact(X), len(X)
    truth, neuron = labelings_of(rows), lb.Neuron(X, bias=bias)
    quiet = {"workers": 1, "progress": False}

    def gives(result, labels, *which):
        weights, offset = result.exact_weights(*which)
        weights = [*weights, offset] if bias else weights
        return [slow.dot(row, weights) >= 0 for row in rows] == list(labels)

    right = {"count": neuron.count(**quiet) == len(truth)}
    listed = np.concatenate([codes_of(batch.labels) for batch in neuron.enumerate(**quiet)])
    right["list"] = np.array_equal(np.sort(listed), truth)
    draws = neuron.sample(64, method="exact", rng=seed, **quiet)
    right["exact"] = np.isin(codes_of(draws.labels), truth).all()
    right["weights"] = gives(draws, draws.labels[0], 0)
    for method in samplers:
        steps = {"steps": 4} if method in ("chain", "lazy-walk", "walk") else {}
        draws = neuron.sample(8, method=method, rng=seed, **steps, **quiet)
        right[method] = np.isin(codes_of(draws.labels), truth).all()

    # One label away from a labeling is where a wrong sign is likeliest to change the verdict.
    for code in (rng.choice(truth) ^ (1 << rng.integers(n)), rng.integers(2**n)):
        y = (code >> np.arange(n)) & 1 == 1
        found = neuron.realize(y)
        if found.realizable:
            right[f"realize {code}"] = code in truth and gives(found, y)
        else:
            conflict = sum(1 << int(e) for e in found.conflict)
            right[f"realize {code}"] = ((truth ^ code) & conflict).all()
    fit, least = neuron.best_fit(y, time_limit=None, **quiet), np.bitwise_count(truth ^ code).min()
    reached = codes_of(fit.labels) in truth and (fit.labels != y).sum() == least
    right["fit"] = reached and fit.errors == fit.lower_bound == least
    return [name for name, is_right in right.items() if not is_right]


def main(tables=100_000, first=0):
    """Each table meets the exact sampler, and one of the others in turn."""
    warnings.simplefilter("ignore", lb.LabelingsWarning)
    wrong = 0
    for done, seed in enumerate(range(first, first + tables), 1):
        try:
            found = mismatches(seed, [OTHER_SAMPLERS[seed % len(OTHER_SAMPLERS)]])
        except Exception as error:
            found = [repr(error)]
        if found:
            wrong += 1
            print(f"Seed {seed}: {', '.join(found)}", flush=True)
        if done % 5000 == 0 or done == tables:
            print(f"{done:,} tables, {wrong} wrong, {time.process_time():.0f} s of CPU", flush=True)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
