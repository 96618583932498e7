"""Counts by orbits, against the tree, brute force and published values."""

import itertools
import math
import os
import re
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import slow
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from sklearn.datasets import load_iris

import labelings as lb
from labelings import families
from labelings.arrangement.count import plans
from labelings.arrangement.count.symmetry import forecast, images, orbits, table
from labelings.arrangement.count.symmetry.exact_rows import ExactRows
from labelings.arrangement.count.symmetry.search import Allowance, Group, find_group
from labelings.arrangement.count.whitney import whitney_numbers
from labelings.arrangement.geometry import Geometry
from labelings.exact.conversion import rational_matrix
from labelings.parallel import Runner

ONE = Runner(1)
CUBE_8, RESONANCE_8 = 17_561_539_552_946, 419_172_756_930  # OEIS A000609 and A034997


def rows_of(planes):
    """Those of the cone, if it is affine."""
    return planes._core.geometry.matrix.integers().tolist()


def geometry_of(rows):
    return Geometry(rational_matrix(rows))


def group_of(geometry):
    return find_group(geometry, Allowance(100, 1))


def cycle(k):
    return families.graphic([(i, (i + 1) % k) for i in range(k)])


def scrambled(rows, seed, kind="small"):
    """The same arrangement: shuffled, each row rescaled, and in other coordinates."""
    rng, rows = np.random.default_rng(seed), np.array(rows, object)
    n, d = rows.shape
    scales = [int(rng.choice([-7, -1, 1, 3])) * 10 ** int(rng.choice([0, 0, 2])) for _ in range(n)]
    mixing = np.triu(rng.integers(-2, 3, (d, d)), 1) + np.diag(rng.integers(1, 4, d))
    rows = (rows * np.array(scales, object)[:, None]) @ mixing[rng.permutation(d)].astype(object)
    return slow.disguised(rng.permutation(rows).tolist(), kind)


def by_both_methods(geometry):
    return [whitney_numbers(geometry, np.inf, ONE, method=each) for each in ("orbits", "tree")]


@st.composite
def symmetric_rows(draw):
    """The orbits of a few vectors under a group of signed permutations of the coordinates."""
    d = draw(st.integers(3, 6))
    vectors = st.tuples(*[st.integers(-1, 2)] * d)
    signs = st.tuples(*[st.sampled_from([1, 1, -1])] * d)
    moves = draw(st.lists(st.tuples(st.permutations(range(d)), signs), min_size=1, max_size=2))
    rows = draw(st.lists(vectors, min_size=2, max_size=4, unique=True))
    for row in rows:
        for order, flips in moves:
            moved = tuple(row[j] * flip for j, flip in zip(order, flips, strict=True))
            if moved not in rows and len(rows) < 48:
                rows.append(moved)
    return rows


NAMED = [
    families.cube(4),
    families.resonance(5),
    families.braid(7),
    families.type_b(5),
    families.type_f(4),
    families.shi(5),
    families.linial(6),
    cycle(9),
]
symmetric = symmetric_rows() | st.sampled_from([rows_of(planes) for planes in NAMED])


@given(symmetric, st.integers(0, 999), slow.disguises)
def test_symmetry_leaves_whitney_numbers_as_they_are(rows, seed, kind):
    expected = whitney_numbers(geometry_of(rows), np.inf, ONE, method="tree")
    assert by_both_methods(geometry_of(scrambled(rows, seed, kind))) == [expected] * 2


@given(symmetric, st.integers(0, 999), st.booleans())
def test_a_symmetry_missed_by_one_part_in_10_to_the_30_is_not_used(rows, seed, disguise):
    rng, rows = np.random.default_rng(seed), np.array(rows, object) * 10**30
    for _ in range(rng.integers(1, 3)):
        rows[rng.integers(len(rows)), rng.integers(rows.shape[1])] += 1
    with_symmetry, without = by_both_methods(
        geometry_of(scrambled(rows, seed) if disguise else rows.tolist())
    )
    assert with_symmetry == without


def test_a_near_miss_changes_the_count_that_users_get():
    points = families.cube_points(6).astype(object)
    points[37, 2] += Fraction(1, 10**30)
    neuron = lb.Neuron(points)
    by_tree = sum(whitney_numbers(neuron._core.geometry, np.inf, ONE, method="tree"))
    with pytest.warns(lb.LabelingsWarning, match="miss a tie"):
        assert neuron.count() == by_tree > 15_028_134


@given(slow.tied_rows(7))
def test_affine_counts_by_orbits_match_brute_force(rows):
    normals, offsets = [row[1:] or [1] for row in rows], [row[0] for row in rows]
    geometry = lb.Arrangement(normals, offsets)._core.geometry
    found = whitney_numbers(geometry, np.inf, ONE, method="orbits")
    assert found == slow.whitney_numbers(normals, offsets)


@pytest.mark.parametrize("spread", [30, 300, 6000])
def test_slopes_on_both_sides_of_the_size_that_floats_can_compare(spread):
    points = np.random.default_rng(0).integers(-spread, spread, (12, 3))
    with_collinear = np.vstack([points, points[1:] + points[:-1], points[2:] - points[:-2]])
    with_symmetry, without = by_both_methods(geometry_of(with_collinear))
    assert with_symmetry == without


@pytest.mark.parametrize("kind", ["small", "decimals", "huge"])
@pytest.mark.parametrize(
    ("planes", "order"),
    [
        (families.cube(6), 2**6 * math.factorial(7)),
        (families.resonance(6), math.factorial(7)),
        (families.braid(9), math.factorial(9)),
        (families.type_e(7), 2_903_040 // 2),
        (families.type_f(4), 1152),  # it swaps long roots with short ones
        (cycle(15), math.factorial(15)),
        # The clique holds more than its share of the rows, so no lengths make them isotropic.
        (
            families.graphic([*itertools.combinations(range(7), 2), (0, 7), (7, 8), (8, 1)]),
            2 * math.factorial(5) * math.factorial(3),
        ),
    ],
    ids=["cube", "resonance", "braid", "E7", "F4", "cycle", "clique with a handle"],
)
def test_the_whole_group_is_found_in_any_disguise(planes, order, kind):
    geometry = geometry_of(scrambled(rows_of(planes), 0, kind))
    assert images.chain_of(group_of(geometry))[1] == order


@pytest.mark.parametrize(("last", "order"), [(2, 8), (3, 4), (2 + Fraction(1, 10**30), 4)])
def test_verification_accepts_just_the_maps_that_keep_the_cross_ratio(last, order):
    """Every permutation of four points on a line keeps their matroid."""
    rows = ExactRows(geometry_of([[1, 0], [0, 3], [-5, -5], [1, last]]))
    assert sum(rows.is_symmetry(np.array(p)) for p in itertools.permutations(range(4))) == order


def test_verification_matches_brute_force_on_a_graph():
    rows = ExactRows(geometry_of(rows_of(families.braid(4))))
    assert sum(rows.is_symmetry(np.array(p)) for p in itertools.permutations(range(6))) == 24


def test_each_orbit_is_met_once():
    """The orbits of the braid arrangement's flats are the partitions of a number."""
    geometry = families.braid(12)._core.geometry
    count, sizes = orbits.OrbitCount(geometry, group_of(geometry)), {}
    for _ in count.run(ONE):
        sizes |= {rank: own.size for rank, own in count.tables.items()}
    assert list(sizes.values()) == [1, 2, 3, 5, 7, 11, 13, 15]  # of 12, into 11 to 4 parts


def test_any_subgroup_and_any_memory_give_the_same_count(monkeypatch):
    geometry = families.resonance(5)._core.geometry
    group, expected = group_of(geometry), whitney_numbers(geometry, np.inf, ONE, method="tree")
    monkeypatch.setattr(orbits, "_FEWEST_FLATS", 2)
    monkeypatch.setattr(orbits, "_TASK", 1e-8)
    monkeypatch.setattr(images, "_MOST_ENTRIES", 31 * 14)
    for kept in (0, 2, len(group.generators)):
        count, runner = (
            orbits.OrbitCount(geometry, Group(group.generators[:kept], group.pairs)),
            Runner(2),
        )
        runner.memory = 24 * table.bytes_per_flat(2, count.primes)
        held = [sum(own.size for own in count.tables.values()) for _ in count.run(runner)]
        assert np.convolve(count.counts(), [1, 1]).tolist() == expected
        assert max(held) < 24 + 2 * geometry.n
        assert count.order < math.factorial(6)


@pytest.mark.parametrize("levelled", [False, True])
def test_a_count_resumed_within_its_last_table_keeps_its_levels(monkeypatch, levelled):
    """Each flat's shares add up only if all the flats below it follow one rule."""
    geometry = families.resonance(6)._core.geometry
    group, expected = group_of(geometry), whitney_numbers(geometry, np.inf, ONE, method="tree")
    monkeypatch.setattr(orbits, "_TASK", 1e-8)
    count = orbits.OrbitCount(geometry, group, levelled=levelled)
    assert count.tasks.levels.ends.tolist() == ([7, 28, 63] if levelled else [63])
    next(_ for _ in count.run(ONE) if list(count.tables) == [3] and count.tables[3].done > 5)

    def finished(state):
        resumed = orbits.OrbitCount.resumed(geometry, state, group, ONE.memory)
        list(resumed.run(ONE))
        return np.convolve(resumed.counts(), [1, 1]).tolist()

    assert finished(count.state()) == expected
    assert finished(count.state() | {"levelled": not levelled}) != expected


@pytest.mark.parametrize("values", [1, 2, 2**16])
def test_any_weights_of_pairs_give_the_same_count(values):
    """With few values many rows tie in priority. Weights that a symmetry moves are not used."""
    geometry = families.resonance(5)._core.geometry
    group, expected = group_of(geometry), whitney_numbers(geometry, np.inf, ONE, method="tree")
    pairs = np.random.default_rng(0).integers(values, size=group.pairs.shape, dtype=np.uint16)
    for generators in (group.generators[:0], group.generators):
        count = orbits.OrbitCount(geometry, Group(generators, pairs))
        list(count.run(ONE))
        assert np.convolve(count.counts(), [1, 1]).tolist() == expected
        assert bool(len(count.tasks.shares.weights)) == (values == 1 or not len(generators))


@pytest.mark.parametrize("kind", ["small", "huge"])
def test_a_flat_is_stored_as_its_earliest_basis(kind):
    geometry = geometry_of(scrambled(rows_of(families.resonance(6)), 0, kind))
    rows, rng = geometry.matrix.take(geometry.source).integers().tolist(), np.random.default_rng(0)
    tasks = orbits.OrbitCount(geometry, group_of(geometry)).tasks
    for size in (0, 1, 2, 3, 3, 3):
        picked = [rows[e] for e in rng.choice(geometry.n, size, replace=False)]
        is_member = np.array([slow.rank([*picked, row]) == slow.rank(picked) for row in rows])
        basis = []
        for e in np.flatnonzero(is_member):
            basis += [e] * (slow.rank([rows[b] for b in (*basis, e)]) > len(basis))
        stored = [e + 1 for e in basis] + [0] * (3 - len(basis))
        assert tasks.bases_of(is_member[None]).tolist() == [stored]


def test_published_counts_beyond_the_tree():
    assert lb.Neuron(families.cube_points(8)).count() == CUBE_8
    assert families.resonance(8).count() == RESONANCE_8
    assert lb.Arrangement(scrambled(rows_of(families.cube(8)), 0, "huge")).count() == CUBE_8
    assert cycle(26).count() == 2**26 - 2
    falling = np.poly(np.arange(14)).round().astype(int).tolist()
    assert families.braid(14).characteristic_polynomial() == falling
    assert families.braid(21).count() == math.factorial(21) > 2**64
    assert families.shi(9).count(bounded=True) == 8**8


@pytest.mark.parametrize(
    ("planes", "exponents"),
    [
        (families.type_e(6), [1, 4, 5, 7, 8, 11]),
        (families.type_e(7), [1, 5, 7, 9, 11, 13, 17]),
        (families.type_e(8), [1, 7, 11, 13, 17, 19, 23, 29]),
        (families.type_f(4), [1, 5, 7, 11]),
    ],
    ids=["E6", "E7", "E8", "F4"],
)
def test_exceptional_reflection_arrangements_have_their_exponents(planes, exponents):
    assert planes.characteristic_polynomial() == np.poly(exponents).tolist()
    assert planes.count() == math.prod(e + 1 for e in exponents)


@pytest.mark.parametrize(("family", "k"), [(families.type_e, 5), (families.type_f, 3)])
def test_types_that_do_not_exist_are_refused(family, k):
    with pytest.raises(lb.InputError, match="k must be"):
        family(k)


def test_each_independent_part_gets_its_own_method():
    plain = np.random.default_rng(0).integers(-999, 999, (9, 4))
    blocks = block_diag(rows_of(families.cube(7)), plain, [[1]], rows_of(families.braid(13)))
    planes = lb.Arrangement(scrambled(blocks.astype(int).tolist(), 0))
    assert planes.count() == 8_378_070_864 * slow.cover(9, 4) * 2 * math.factorial(13)


def test_max_work_is_about_the_method_that_runs(monkeypatch):
    with pytest.raises(lb.TooLarge, match="about") as refusal:
        families.resonance(8).count(max_work=1000)
    steps = float(re.search(r"about (\S+) steps", str(refusal.value))[1].replace(",", ""))
    assert steps < RESONANCE_8 / 1000
    assert families.resonance(8).count(max_work=steps) == RESONANCE_8
    with pytest.raises(lb.TooLarge, match="at least"):
        families.braid(32).count(max_work=1e8)
    monkeypatch.setattr(forecast, "_flats_above", lambda *_: 1)
    with pytest.raises(lb.TooLarge, match="more steps than predicted"):
        families.resonance(8).count(max_work=steps / 5)


def test_quick_counts_and_hopeless_generic_ones_do_not_wait_for_a_search(monkeypatch):
    monkeypatch.setattr(plans, "find_group", None)
    assert families.cube(5).count() == 94572
    assert lb.Neuron(load_iris().data).count() == 38_041_538
    with pytest.raises(lb.TooLarge):
        lb.Neuron(np.random.default_rng(0).standard_normal((200, 20))).count()


def test_an_estimate_is_exact_when_that_is_quick():
    found = families.cube(8).estimate_count(rng=0)
    assert (found.kind, found.low, found.value, found.high) == ("exact", *[CUBE_8] * 3)
    assert found.cover_bound == slow.cover(256, 9)
    assert families.cube(10).estimate_count(rng=0).kind == "statistical"


def test_a_quick_count_is_not_taken_for_a_quick_list():
    neuron = lb.Neuron(families.cube_points(7))
    assert neuron.separable_share().value == Fraction(8_378_070_864, 2**128)
    assert neuron.separable_share(balanced=True, size=200, rng=0).kind == "statistical"
    with pytest.raises(lb.TooLarge):
        lb.Network(families.cube_points(8), [2]).count()


def test_a_count_resumes_from_every_state_it_saves(tmp_path, monkeypatch):
    class Killed(Exception):
        pass

    def one_task(self, runner, run=orbits.OrbitCount.run):
        yield from itertools.islice(run(self, runner), 1)
        if self.tables:
            raise Killed

    monkeypatch.setattr(orbits.OrbitCount, "_room_for", lambda *_: 100)
    monkeypatch.setattr(orbits.OrbitCount, "_task_size", lambda *_: 60)
    monkeypatch.setattr(orbits.OrbitCount, "run", one_task)
    monkeypatch.setattr("labelings.files.checkpoints.Checkpoint.is_due", True)
    path, planes, ranks, count = tmp_path / "count.json", families.resonance(7), [], None
    while count is None:
        try:
            count = planes.count(checkpoint=path, workers=1 + len(ranks) % 2)
        except Killed:
            ranks.append(len(slow.checkpoint_header(path)["state"][0]["flats"]))
    assert count == planes.count(checkpoint=path) == 347_326_352
    assert len(ranks) > 5
    assert max(ranks) > 1


def test_the_kernels_run_without_the_compiler():
    code = """
import labelings as lb
from labelings.arrangement.count.whitney import count_chambers
from labelings.parallel import Runner
for planes in lb.families.type_b(5), lb.Arrangement(lb.families.cube_points(4) * 10**15 + 1):
    print(count_chambers(planes._core.geometry, float("inf"), Runner(1), method="orbits"))
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    wide = lb.Arrangement(families.cube_points(4) * 10**15 + 1).count()
    assert done.stdout.split() == [b"3840", b"%d" % wide], done.stderr
