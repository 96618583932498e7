"""Projecting rows along one of them, and finding the rows that are then parallel.

Rows are held as `columns[ring, column, row]`, so that vector lanes run across rows. A `dimension`
and a `count` say how much of the array is in use. See `exact.rings` for the arithmetic.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from labelings.compiled import inlined, kernel
from labelings.compiled.lanes import (
    WIDTH,
    above,
    bit_count,
    equal,
    fill,
    fma,
    load,
    magnitude,
    nonzero_or,
    store,
)
from labelings.exact.residues import cross, reciprocal_for, reduced, times
from labelings.parallel import stop_if_asked

_ECHELON_CELLS = 2**17
_MOST_COMPARED = 400  # past this many rows, hashing beats comparing every pair


class Scratch(NamedTuple):
    """Room for `project` and `group_parallel`."""

    along: np.ndarray  # the row being projected along
    mixers: np.ndarray  # two arbitrary linear forms, for hashing
    keys: np.ndarray  # equal for parallel rows
    key_bits: np.ndarray  # the same memory, as words
    products: np.ndarray
    table: np.ndarray
    first: np.ndarray  # the output: for each row, the earliest row parallel to it


def scratch_for(columns: np.ndarray) -> Scratch:
    _, dimension, count = columns.shape
    keys = np.zeros((1, count))
    # A poor hash costs time, never correctness.
    mixers = np.floor(np.sqrt(np.arange(2 * dimension) * 1.7 + 2.1) % 1 * 2.0**48) + 1
    return Scratch(
        np.zeros(dimension),
        mixers.reshape(2, dimension),
        keys,
        keys[0].view(np.uint64),
        np.zeros((2, count)),
        np.zeros(8 * count, np.int32),
        np.zeros(count, np.int32),
    )


@inlined
def leading_column(columns: np.ndarray, dimension: int, row: int) -> int:
    """The first column in which `row` is not zero, or -1."""
    for j in range(dimension):
        for ring in range(len(columns)):
            if columns[ring, j, row] != 0.0:
                return j
    return -1


@kernel
def project(
    columns: np.ndarray,
    moduli: np.ndarray,
    dimension: int,
    count: int,
    row: int,
    divisor: float,
    along: np.ndarray,
    out: np.ndarray,
) -> float:
    """Write the first `count` rows modulo `row` to `out`, which may be `columns`.

    The result lacks `row`'s leading column. This is one step of Bareiss's elimination: `divisor` is
    what the step before returned, or 1, and each integer entry stays a minor of the first matrix.
    So it is below 2⁴⁹, as `cross` needs. Lanes past `count` get values that nothing may read.
    """
    lead = leading_column(columns, dimension, row)
    next_divisor = columns[0, lead, row]
    for ring in range(len(moduli)):
        modulus = moduli[ring]
        reciprocal = reciprocal_for(modulus, divisor)
        for j in range(dimension):
            along[j] = columns[ring, j, row]
        pivot = along[lead]
        for e in range(0, count, WIDTH):
            leading = load(columns, (ring, lead, e))
            for j in range(dimension - 1):
                source = j + (j >= lead)
                entry = load(columns, (ring, source, e))
                entry = cross(pivot, entry, along[source], leading, modulus, reciprocal)
                store(out, (ring, j, e), entry)
    return next_divisor


@kernel
def group_parallel(
    columns: np.ndarray, moduli: np.ndarray, dimension: int, count: int, scratch: Scratch
) -> int:
    """Fill `scratch.first` for non-zero rows, and return the number of distinct directions."""
    if moduli[0] == 0.0:
        _integer_keys(columns, dimension, count, scratch)
    else:
        _residue_keys(columns, moduli[0], dimension, count, scratch)
    table, keys = scratch.table, scratch.key_bits
    bits = 2
    while 1 << bits < 4 * count:
        bits += 1
    for place in range(1 << bits):
        table[place] = -1
    distinct = 0
    for e in range(count):
        slot = (keys[uint64(e)] * uint64(0x9E3779B97F4A7C15)) >> uint64(64 - bits)
        first: Any = e
        while table[slot] >= 0:
            other = np.uint32(table[slot])
            if keys[other] == keys[e] and _parallel(columns, moduli, dimension, other, e):
                first = other
                break
            slot = (slot + uint64(1)) & uint64((1 << bits) - 1)
        table[slot] = scratch.first[e] = first
        distinct += first == e
    return distinct


@inlined
def is_small_in_space(columns: np.ndarray, moduli: np.ndarray, count: int) -> bool:
    """Whether `directions_around` applies to these rows of dimension 3."""
    too_large = moduli[0] != 0.0 or count > _MOST_COMPARED
    for j in range(3):
        for e in range(count):
            too_large |= abs(columns[0, j, e]) > 2.0**25
    return not too_large


@inlined
def directions_around(columns: np.ndarray, row: int, divisor: float, keys: np.ndarray) -> int:
    """What `project` and `group_parallel` would count for the rows before `row`, or -1.

    Entries are at most 2²⁵, so `x` and `y` are exact. Over `divisor` they are whole. If they are
    then at most 2²⁵ too, two different slopes differ by 2⁻⁵⁰ of their size or more, and so round to
    different floats. That lets slopes be compared with no branches. 2¹⁰⁰ stands for infinity.
    """
    lead = 0 if columns[0, 0, row] != 0.0 else 1 if columns[0, 1, row] != 0.0 else 2
    j, k, too_large, distinct = (lead + 1) % 3, (lead + 2) % 3, 0, 0
    pivot, along_j, along_k = columns[0, lead, row], columns[0, j, row], columns[0, k, row]
    for e in range(0, row, WIDTH):
        leading = load(columns, (0, lead, e))
        # Both have the factor `divisor`, which cancels in the slope.
        x = load(columns, (0, j, e)) * pivot - leading * along_j
        y = load(columns, (0, k, e)) * pivot - leading * along_k
        slopes = y / nonzero_or(x, y * 2.0**-100)
        store(keys, (0, e), slopes)
        live, repeated = (1 << min(row - e, WIDTH)) - 1, 0
        too_large |= live & above(magnitude(x) + magnitude(y), 2.0**25 * abs(divisor))
        for f in range(e):
            repeated |= equal(slopes, keys[0, f])
        for lane in range(WIDTH - 1):
            repeated |= equal(slopes, keys[0, np.uint64(e + lane)]) & (-2 << lane)
        distinct += bit_count(live & ~repeated)
    return -1 if too_large else distinct


@kernel
def keep_first(columns: np.ndarray, dimension: int, count: int, first: np.ndarray) -> None:
    """Move the earliest row of each parallel group to the front, and list them in `first`."""
    kept = 0
    for e in range(count):
        is_first = first[e] == e
        first[kept] = e
        kept += is_first
    if kept < count:
        for ring in range(len(columns)):
            for j in range(dimension):
                for e in range(kept):
                    columns[ring, j, e] = columns[ring, j, uint64(first[e])]


@inlined
def _parallel(columns: np.ndarray, moduli: np.ndarray, dimension: int, e: int, f: int) -> bool:
    """With integers, these differences can reach 2⁹⁹, but `cross` still tells if they are 0."""
    lead = leading_column(columns, dimension, e)
    for ring in range(len(moduli)):
        modulus = moduli[ring]
        reciprocal = 1.0 if modulus == 0.0 else 1.0 / modulus
        a, b = columns[ring, lead, e], columns[ring, lead, f]
        for j in range(dimension):
            if cross(a, columns[ring, j, f], b, columns[ring, j, e], modulus, reciprocal) != 0.0:
                return False
    return True


@inlined
def _integer_keys(columns: np.ndarray, dimension: int, count: int, scratch: Scratch) -> None:
    """Divide each row by its leading entry. Equal ratios round to equal floats."""
    for e in range(0, count, WIDTH):
        leading = fill(0.0)
        for j in range(dimension):
            leading = nonzero_or(leading, load(columns, (0, j, e)))
        key = fill(0.0)
        for j in range(dimension):
            key = fma(load(columns, (0, j, e)) / leading, scratch.mixers[0, j], key)
        store(scratch.keys, (0, e), key)


@inlined
def _residue_keys(
    columns: np.ndarray, prime: float, dimension: int, count: int, scratch: Scratch
) -> None:
    """Take the ratio of two linear forms modulo the first prime, with one inversion for all rows.

    If a denominator vanishes, all keys are 0 and every pair gets compared.
    """
    keys, products, reciprocal = scratch.keys, scratch.products, 1.0 / prime
    end = (count + WIDTH - 1) // WIDTH * WIDTH
    for e in range(0, end, WIDTH):
        store(keys, (0, e), _form(columns, e, scratch.mixers[0], dimension, prime))
        store(products, (0, e), _form(columns, e, scratch.mixers[1], dimension, prime))
    for e in range(count, end):
        products[0, e] = 1.0
    running = fill(1.0)
    for e in range(0, end, WIDTH):
        store(products, (1, e), running)
        running = times(running, load(products, (0, e)), prime, reciprocal)
    usable = above(magnitude(running), 0.0) == (1 << WIDTH) - 1
    inverse = _power(running, np.int64(prime) - 2, prime) if usable else fill(0.0)
    for e in range(end - WIDTH, -1, -WIDTH):
        own_inverse = times(inverse, load(products, (1, e)), prime, reciprocal)
        store(keys, (0, e), times(load(keys, (0, e)), own_inverse, prime, reciprocal))
        inverse = times(inverse, load(products, (0, e)), prime, reciprocal)
    for e in range(count):
        keys[0, e] += prime if keys[0, e] < 0.0 else 0.0


@inlined
def _form(columns: np.ndarray, e: int, mixer: np.ndarray, dimension: int, prime: float) -> Any:
    value, reciprocal = fill(0.0), 1.0 / prime
    for j in range(dimension):
        term = times(load(columns, (0, j, e)), mixer[j], prime, reciprocal)
        value = reduced(value + term, prime, reciprocal)
    return value


@inlined
def _power(base: Any, exponent: int, prime: float) -> Any:
    result, reciprocal = fill(1.0), 1.0 / prime
    while exponent:
        if exponent & 1:
            result = times(result, base, prime, reciprocal)
        base = times(base, base, prime, reciprocal)
        exponent >>= 1
    return result


@kernel
def _first_nonzero_row(columns: np.ndarray, dimension: int, start: int, count: int) -> Any:
    for e in range(start, count):
        lead = leading_column(columns, dimension, e)
        if lead >= 0:
            return e, lead
    return -1, -1


def echelon(
    columns_of: Callable[[np.ndarray], np.ndarray], moduli: np.ndarray, count: int, d: int
) -> tuple[list[int], list[int]]:
    """The rows that raise the rank of those before them, and as many independent columns.

    `columns_of` gives any of the `count` rows. They are taken in blocks, each after the basis
    found so far. Most tall matrices reach full rank within the first block, which is short.
    """
    basis, start, size = np.empty(0, np.int64), 0, 2 * d + WIDTH
    chosen: list[int] = []
    while start < count and len(basis) < d:
        rows = np.append(basis, np.arange(start, min(start + size, count)))
        places, chosen = _eliminate(columns_of(rows), moduli, len(rows))
        basis, start, size = rows[places], start + size, max(4 * d, _ECHELON_CELLS // d)
    return basis.tolist(), sorted(chosen)


def _eliminate(work: np.ndarray, moduli: np.ndarray, count: int) -> tuple[list[int], list[int]]:
    """Project along each row that is not yet zero. Return those rows and their leading columns."""
    rows: list[int] = []
    chosen: list[int] = []
    left, along, divisor = list(range(work.shape[1])), np.zeros(work.shape[1]), 1.0
    while True:
        row, lead = _first_nonzero_row(work, len(left), rows[-1] if rows else 0, count)
        if row < 0:
            return rows, chosen
        if work.size > _ECHELON_CELLS:
            stop_if_asked()
        divisor = project(work, moduli, len(left), count, row, divisor, along, work)
        rows.append(row)
        chosen.append(left.pop(lead))
