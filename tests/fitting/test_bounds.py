"""Each float error bound of the fits: the true error, found in rationals, stays within it."""

from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import slow
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numba import njit

import labelings as lb
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.points import labels_at, points_inside
from labelings.exact.conversion import rational_matrix
from labelings.fitting.boxes import filter as boxes
from labelings.fitting.problem import Problem
from labelings.fitting.sweep import projections as floats

seeds = st.integers(0, 2**32).map(np.random.default_rng)
as_fractions = np.vectorize(Fraction, "O")


def mixed_scales(rng, n, d):
    """Ties and near-ties of every closeness, with outlying rows and columns."""
    X = rng.integers(-2, 3, (n, d)).astype(float)
    X += rng.normal(size=(n, d)) * 10.0 ** -rng.integers(0, 18, (n, 1)) * (rng.random((n, 1)) < 0.6)
    X[rng.integers(n)] *= 10.0 ** rng.integers(0, 13, d)
    return X * 10.0 ** rng.choice([0, 0, -9, 30], d)


def problem_on(X, rng):
    geometry = Geometry(rational_matrix(X))
    assume(geometry.rank > 1)
    signed_costs = rng.choice([-3, -1, 1, 2], geometry.n)
    return Problem.on(geometry, np.arange(geometry.n), signed_costs, 10**6)


def exact_rows(problem):
    """What `signed_rows` stands for, each at the length that brings it nearest."""
    geometry, conditioning = problem.geometry, problem.geometry.conditioning
    rows = geometry.matrix.fractions(geometry.source) * as_fractions(conditioning.scales)
    rows = rows @ as_fractions(conditioning.mixing) * problem.wanted[:, None].astype(object)
    along = (rows * as_fractions(problem.signed_rows())).sum(axis=1)
    assume((along > 0).all())
    return rows * (along / (rows * rows).sum(axis=1))[:, None]


@njit
def follow(projected, picks, n, found):
    for depth, e in enumerate(picks):
        floats.project_along(projected, depth, e, n)
    floats.sort_into_buckets(projected, len(picks), n)
    for e in range(n):
        found[e, 0], found[e, 1] = floats.surely_wrong(projected, len(picks), e, n)
        found[e, 2] = floats.bucket_bound(projected, e)


def followed(rng, d):
    """A problem, its floats and exact rows in a random plane, and what the floats claim there."""
    problem = problem_on(mixed_scales(rng, 16, d), rng)
    (n, rank), rows = problem.signed_rows().shape, exact_rows(problem)
    picks, found = rng.permutation(n)[: rank - 2], np.zeros((n, 3))
    for e in picks:
        assume(rows[e].any())
        rows = rows - np.outer(rows @ rows[e] / (rows[e] @ rows[e]), rows[e])
    projected = floats.float_projections(
        problem.signed_rows(), problem.geometry.rows.slack, problem.costs
    )
    follow(projected, picks, n, found)
    return problem, projected, rows, found


def root(x):
    return (Decimal(x.numerator) / x.denominator).sqrt()


@settings(max_examples=30)
@given(seeds, st.integers(2, 6))
def test_projections_keep_every_distance_to_within_their_error(rng, d):
    _, projected, rows, _ = followed(rng, d)
    depth = len(projected.rows) - 1
    plane, error = as_fractions(projected.rows[depth, :2, : len(rows)].T), projected.errors[depth]
    assume(np.isfinite(error))
    with localcontext(prec=80):
        for row, image in zip(rows, plane, strict=True):
            assert abs(root(row @ row) - root(image @ image)) <= error
        for e, f in combinations(range(len(rows)), 2):
            exact, seen = rows[e] - rows[f], plane[e] - plane[f]
            assert abs(root(exact @ exact) - root(seen @ seen)) <= 2 * error


@settings(max_examples=30)
@given(seeds, st.integers(2, 6))
def test_no_ray_costs_less_than_its_bounds(rng, d):
    problem, _, rows, found = followed(rng, d)
    for row, (bound, unsure, bucket_bound) in zip(rows, found, strict=True):
        if row.any():
            across = rows - np.outer(rows @ row / (row @ row), row)
            sides = rows @ next(ray for ray in across if ray.any())
            least = min(problem.costs[sides > 0].sum(), problem.costs[sides < 0].sum())
            assert max(bound, bucket_bound) <= least
            assert unsure >= (sides == 0).sum()


@njit
def descend(rows, box, uppers, path, output):
    boxes._start_from(rows, box, path, output)
    for depth, upper in enumerate(uppers):
        path.axis[depth] = path.boxes[depth, 1].argmax()
        boxes._halve(path, depth, upper)
        boxes._pass_rows_down(rows, path, depth, upper)


@settings(max_examples=30)
@given(seeds, st.integers(2, 5))
def test_intervals_hold_the_exact_values_all_the_way_down_to_a_vertex(rng, d):
    problem = problem_on(mixed_scales(rng, 10, d), rng)
    rows, exact, rank = boxes.box_rows(problem), exact_rows(problem), problem.geometry.rank
    vertex = np.linalg.svd(rows.columns.T[: rank - 1])[2][-1]
    vertex /= np.abs(vertex).max()
    face = box = max(boxes.cube_faces(rank), key=lambda box: box[0] @ vertex)
    uppers = []
    while not boxes.is_finest(box):
        axis = box[1].argmax()
        uppers.append(int(vertex[axis] > box[0, axis]))
        box = boxes.halves(box[None])[uppers[-1]]
    path = boxes._empty_path(rank, len(exact) * (len(uppers) + 2))
    output = boxes._Output(np.zeros(rank), np.zeros((2, 1, 3, rank)), np.zeros(5, np.int64))
    descend(rows, face, np.array(uppers), path, output)
    assert np.array_equal(path.boxes[len(uppers), :2], box[:2])
    for depth in range(0, len(uppers) + 1, rank - 1):
        box, held = path.boxes[depth], slice(path.start[depth], path.start[depth + 1])
        values, radii = exact @ as_fractions(box[0]), np.abs(exact) @ as_fractions(box[1])
        names, verdict = path.names[held], boxes.verdicts(rows, box)
        assert (path.low[held] <= (values - radii)[names]).all()
        assert (path.high[held] >= (values + radii)[names]).all()
        assert set(np.flatnonzero(np.abs(values) <= radii)) <= set(names)
        assert (values * verdict > radii)[verdict != 0].all()


def test_boxes_decline_rows_that_lost_their_rank_in_floats():
    columns = np.array([[0.6, 0.6, -0.6], [0.8, 0.8, -0.8]])
    assert not boxes.covers_all_weights(boxes.BoxRows(columns, np.ones(3, int), 0, 1e-14))
    assert boxes.covers_all_weights(boxes.BoxRows(np.eye(2), np.ones(2, int), 0, 1e-14))


@pytest.mark.parametrize("scale", [1e-170, 1, 1e100])
@settings(max_examples=30)
@given(seeds, st.integers(2, 6))
def test_a_point_on_some_planes_is_credited_only_with_rows_that_it_gets_right(scale, rng, d):
    problem = problem_on(mixed_scales(rng, 12, d), rng)
    signed = problem.signed_rows()
    point = np.linalg.svd(signed[: signed.shape[1] - 1])[2][-1] * scale
    right = problem.offer_point(point, signed @ point)
    assert (exact_rows(problem)[right] @ as_fractions(point) > 0).all()


@settings(max_examples=30)
@given(seeds, st.integers(2, 4))
def test_points_give_their_labels_exactly_and_in_floats(rng, d):
    X = mixed_scales(rng, 7, d)
    matrix, rows = rational_matrix(X), slow.exact(X)
    on_planes = np.linalg.svd(X[: d - 1])[2][-1]
    labels = np.array([labels_at(matrix, point) for point in (on_planes, np.eye(d)[0], X[0] * 0)])
    assert all(slow.feasible(rows, each) for each in labels)
    points = points_inside(Geometry(matrix), np.packbits(labels, axis=1))
    for point, wanted in zip(points, labels.tolist(), strict=True):
        if not np.isnan(point).any():
            assert [slow.dot(row, as_fractions(point)) >= 0 for row in rows] == wanted
            assert (X @ point >= 0).tolist() == wanted


@settings(max_examples=30)
@given(seeds, st.integers(2, 4))
def test_the_least_loss_on_mixed_scales(rng, d):
    X, y = mixed_scales(rng, 6, d), rng.random(6) < 0.5
    least = min((y != labels).sum() for labels in slow.chambers(slow.exact(X)))
    fit = lb.Neuron(X, bias=False).best_fit(y)
    assert fit.errors == fit.lower_bound == least
    assert slow.feasible(slow.exact(X), fit.labels)
