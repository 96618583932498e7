"""Corners against their definition, and the chain's moves against the uniform law."""

from fractions import Fraction

import flint
import numpy as np
import pytest
import slow
from hypothesis import assume, given, settings

import labelings as lb
from labelings.arrangement import corners
from labelings.arrangement.big_integers import ExactCallback
from labelings.arrangement.geometry import Geometry
from labelings.compiled import kernel
from labelings.compiled.bitsets import from_words
from labelings.compiled.references import by_reference
from labelings.exact.conversion import rational_matrix
from labelings.known.chambers.chain import corner_of
from labelings.models.given import GivenCore
from labelings.models.model import core_of
from labelings.sampling.known import Known


def slow_corner(rows, greedy_basis, members):
    """The signs at the corner's point, with numbers for its bounds and margins."""
    basis = list(members)
    for e in greedy_basis:
        basis += [e] * (slow.rank([rows[b] for b in (*basis, e)]) > len(basis))
    if 0 not in basis[len(members) :]:
        return None
    exact = flint.fmpq_mat([[flint.fmpq(x.numerator, x.denominator) for x in row] for row in rows])
    table = (exact * flint.fmpq_mat([exact.tolist()[b] for b in basis]).inv()).tolist()
    table = [[Fraction(int(x.p), int(x.q)) for x in row] for row in table]
    big = Fraction(10**30)

    def value_at(slot, b):
        if b not in members:
            return -(big**b) if b else 1
        return big**-b * (
            1 if next(table[e][slot] for e in greedy_basis if table[e][slot]) > 0 else -1
        )

    values = [slow.dot(row, [value_at(*place) for place in enumerate(basis)]) for row in table]
    return [(value >= big**-e) - (value <= -(big**-e)) for e, value in enumerate(values)]


@kernel
def _build_and_label(space, members):
    space = by_reference(space)
    if not corners.build(space, np.int64(1), members):
        return False
    corners.label_rows(space, np.int64(1))
    return True


def signs_at(geometry, members):
    """0 for an unsure row. None if the set has no corner."""
    callback = ExactCallback(geometry)
    space = corners.empty_corners(geometry, 2, callback)
    with callback.answering():
        if not _build_and_label(space, np.array([*members, -1], np.int32)):
            return None
    plus, sure = from_words(space.signs[1, [corners.PLUS, corners.SURE]], geometry.n)
    return np.where(plus, 1, -1).astype(np.int8) * sure


@settings(max_examples=40)
@given(slow.tied_rows(7), slow.disguises)
def test_the_sure_corners_are_the_chambers_once_each(rows, kind):
    geometry = Geometry(rational_matrix(slow.disguised(rows, kind)))
    assume(geometry.rank > 1)
    columns = []
    for j in range(len(rows[0])):
        wider = [[row[k] for k in (*columns, j)] for row in slow.exact(rows)]
        columns += [j] * (slow.rank(wider) > len(columns))
    distinct = [[Fraction(rows[e][j]) for j in columns] for e in geometry.source]
    found = []
    for members in slow.subsets(range(1, geometry.n)):
        if len(members) >= geometry.rank:
            continue
        signs = signs_at(geometry, members)
        assert (signs is None) == (slow.rank([distinct[e] for e in (0, *members)]) <= len(members))
        if signs is not None:
            assert signs.tolist() == slow_corner(distinct, geometry.greedy_basis.tolist(), members)
            if signs.all():
                found.append(tuple((signs > 0).tolist()))
                back, side = corner_of(geometry, -signs)
                assert (back[back >= 0].tolist(), side) == (sorted(members), -1)
    assert sorted(found) == sorted(labels for labels in slow.chambers(distinct) if labels[0])


def tied(seed, kind="small"):
    return slow.disguised(np.random.default_rng(seed).integers(-1, 3, (9, 3)).tolist(), kind)


CASES = {
    "cube": (lambda: lb.Neuron(lb.families.cube_points(3)), 3, 0),
    "cube, parted": (lambda: lb.Neuron(lb.families.cube_points(3)), 8, 2),
    "tied": (lambda: lb.Neuron(tied(0)), 6, 1),
    "no bias": (lambda: lb.Neuron(tied(1), bias=False), 4, 1),
    "affine": (lambda: lb.Arrangement(tied(2), np.arange(9) % 3), 5, 1),
    "line": (lambda: lb.Neuron([[x] for x in range(9)]), 9, 4),
    "untied": (lambda: lb.Neuron(np.random.default_rng(3).normal(size=(8, 3))), 5, 1),
    "residues": (lambda: lb.Neuron(np.array(tied(4)) * [1, 10**9 + 7, 1] + [10**8, 1, 0]), 4, 1),
    "big integers": (lambda: lb.Neuron(tied(5, "huge")[:5], bias=False), 2, 0),
}


@pytest.mark.parametrize("name", CASES)
def test_the_chain_is_uniform(name):
    make, labelled, max_errors = CASES[name]
    model, rng = make(), np.random.default_rng(0)
    signs = np.zeros(model.n_examples, np.int8)
    signs[:labelled] = [1 if row.bit_count() % 2 else -1 for row in range(labelled)]
    known, core = Known(signs, max_errors), core_of(model)
    agreeing = {labels for labels in slow.listed(model) if known.admits(np.packbits(labels))}
    assert len(agreeing) > 3
    assert core.geometry.uses_residues == (name in ("untied", "residues", "big integers"))
    chain = GivenCore(core, known).agreeing.chain
    draws, steps = (150, 40) if name == "big integers" else (4000, 80)
    batch = chain.run(chain.start(rng), draws, steps, rng)[1]
    assert slow.chi_square(core.draws_of(batch).labels, agreeing) > slow.LEVEL


def test_a_chain_that_stalls_starts_from_a_fit(monkeypatch):
    monkeypatch.setattr("labelings.known.chambers.chain._PATIENCE", 0)
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 4, (60, 4))
    y = X @ [1, 2, -1, 1] > 0
    known = lb.Neuron(X).given(y[:40], rows=range(40))
    assert (known.sample(400, method="chain", rng=0).labels[:, :40] == y[:40]).all()
