"""`ThresholdClassifier`: always a usable fit, and a true account of it."""

import warnings

import numpy as np
import pytest
import sklearn
from sklearn.datasets import load_iris
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import labelings as lb
from labelings.estimators import ThresholdClassifier


def fitted_with_warnings(X, y, sample_weight=None, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fitted = ThresholdClassifier(**options).fit(X, y, sample_weight)
    return fitted, [str(each.message) for each in caught]


@pytest.mark.filterwarnings("ignore:The time limit ended")
def test_it_passes_scikit_learns_checks():
    faulty = {}
    if sklearn.__version__.startswith("1.6."):
        reason = "Before 1.7, this check gives the two fits that it compares different labels."
        faulty["check_sample_weight_equivalence_on_dense_data"] = reason
    check_estimator(ThresholdClassifier(time_limit=1), on_skip=None, expected_failed_checks=faulty)


def test_it_keeps_the_names_of_the_classes():
    X, y = (part[50:] for part in load_iris(return_X_y=True))
    names = load_iris().target_names[y]
    fitted = ThresholdClassifier().fit(X, names)
    assert (fitted.errors_, fitted.lower_bound_, fitted.score(X, names)) == (1, 1, 0.99)


def test_after_scaling_tied_data_it_does_as_well_as_before_and_says_what_is_proved():
    rounded = 0
    for rng in map(np.random.default_rng, range(100)):
        raw, y = rng.integers(1, 6, (40, 2)), rng.random(40) < 0.5
        X = StandardScaler().fit_transform(raw)
        fitted, said = fitted_with_warnings(X, y)
        assert fitted.errors_ == (fitted.predict(X) != y).sum() == lb.Neuron(raw).best_fit(y).errors
        assert fitted.lower_bound_ == lb.Neuron(X).best_fit(y).errors
        assert len(said) == (fitted.lower_bound_ < fitted.errors_)
        assert all(message.startswith("Floats cannot hold") for message in said)
        rounded += len(said)
    assert rounded


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    "X",
    [
        2**60 + np.arange(12).reshape(6, 2) ** 2,
        1 + np.arange(12).reshape(6, 2) ** 2 * 2.0**-52,
        np.arange(12).reshape(6, 2) ** 2 * 5e-324,
    ],
    ids=["offset", "neighbours", "subnormal"],
)
def test_where_floats_cannot_tell_the_rows_apart_it_counts_what_predict_does(X, fit_intercept):
    y, weights = np.array([0, 0, 1, 0, 1, 1]), np.array([1, 2, 0.5, 1, 1, 0.25])
    fitted, said = fitted_with_warnings(X, y, weights, fit_intercept=fit_intercept)
    assert fitted.lower_bound_ <= fitted.errors_ == weights[fitted.predict(X) != y].sum()
    assert len(said) == (fitted.lower_bound_ < fitted.errors_)


@pytest.mark.parametrize(
    "options",
    [{"fit_intercept": "no"}, {"time_limit": "soon"}, {"workers": 1.5}, {"workers": [1]}],
    ids=str,
)
def test_wrong_types_of_option_are_named(options):
    with pytest.raises(lb.InputError, match=next(iter(options))):
        ThresholdClassifier(**options).fit([[0], [1]], [0, 1])
