"""A scikit-learn classifier over `Neuron.best_fit`."""

from collections.abc import Mapping
from fractions import Fraction
from numbers import Number
from typing import Any, Self, cast

import numpy as np

from labelings.arrangement.geometry import Geometry
from labelings.checks import refuse_masked, shown, true_or_false
from labelings.errors import InputError, PrecisionError, import_extra, warn
from labelings.exact.conversion import as_fraction, rational_matrix
from labelings.exact.signs import surely_give
from labelings.fitting.guesses import fit_in_floats
from labelings.intervals import plain_number
from labelings.models.inputs import checked_signs, checked_weights
from labelings.models.layers import wide_margin_weights
from labelings.models.neuron import Neuron
from labelings.parallel import Runner

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["ThresholdClassifier"]


class ThresholdClassifier(ClassifierMixin, BaseEstimator):
    """The linear classifier with the fewest training errors, for two classes.

    The fit is proved to be the best just when `errors_ == lower_bound_`. Otherwise it warns, and
    names the cause: the time limit, or rounding. Scaling tied data moves its points by a rounding,
    which opens gaps that only exact weights can enter. The fit then comes from a heuristic search.

    As in scikit-learn, the second class is predicted just where the decision is above 0.

    Args:
        fit_intercept: Whether the neuron has a bias.
        class_weight: The cost of an error on each class: a dict, or `"balanced"` to give both
            classes the same total weight. It multiplies `sample_weight`. The gap between the two
            predicted classes, in which no row lies, is shared in the same ratio.
        max_features: At most so many coefficients are not 0: the best choice of them all.
        signs: The signs that the coefficients must have, as for `Neuron`.
        time_limit: The seconds to search for.
        workers: The number of threads; all cores by default.

    Attributes:
        coef_: The weights, of shape `(1, n_features)`.
        intercept_: The bias, of shape `(1,)`.
        errors_: The errors that `predict` makes on the training data, or their total weight.
        lower_bound_: No linear classifier within `max_features` and `signs` makes fewer, even with
            exact weights. Without an intercept, this is among those whose boundary passes through
            no row but those that are 0 on all the features chosen.

    Example:
        >>> X, y = [[0], [1], [2], [3], [4]], ["a", "a", "b", "b", "b"]
        >>> classifier = lb.estimators.ThresholdClassifier().fit(X, y)
        >>> classifier.errors_, classifier.predict([[-1], [9]]).tolist()
        (0, ['a', 'b'])
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | str | None = None,
        max_features: int | None = None,
        signs: Any = None,
        time_limit: float | None = 60,
        workers: int | None = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.max_features = max_features
        self.signs = signs
        self.time_limit = time_limit
        self.workers = workers

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        has_bias = true_or_false("fit_intercept", self.fit_intercept)
        refuse_masked("X", X)
        refuse_masked("y", y)
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(f"Only binary classification is supported, but y has {found}.")
        if isinstance(sample_weight, Number):
            sample_weight = [sample_weight] * len(y)
        costs, unit = checked_weights(sample_weight, len(y))
        if not costs.any():
            raise InputError("sample_weight is all zero; at least one weight must be positive.")
        if self.class_weight is not None:
            factors = self._class_factors(y, costs)
            of_rows = factors[(y == self.classes_[1]).astype(int)]
            costs, unit = checked_weights(costs * of_rows * unit, len(y))
            if not costs.any():
                raise InputError("class_weight leaves no row with a positive weight.")
        signs = checked_signs(self.signs, X.shape[1], list(getattr(self, "feature_names_in_", [])))
        # Sorted distinct rows make the fit the same for any order, and for repeats as for weights.
        counted = costs > 0
        labelled = np.column_stack([X, y == self.classes_[1]])[counted]
        rows, inverse = np.unique(labelled, axis=0, return_inverse=True)
        totals = np.zeros(len(rows), object)
        np.add.at(totals, inverse.ravel(), costs[counted])
        points, labels = rows[:, :-1], rows[:, -1] > 0
        # A neuron gives a sum of 0 the label 1, but a decision of 0 means the first class. Only
        # with no bias is there such a sum, so then fit the first class, and negate the weights.
        side = 1 if has_bias else -1
        neuron = Neuron(points, bias=has_bias, signs=side * signs)
        fit = neuron.best_fit(
            labels == has_bias,
            sample_weight=totals * unit,
            max_features=self.max_features,
            time_limit=self.time_limit,
            workers=self.workers,
        )
        try:
            weights, bias = wide_margin_weights(fit)  # which suit new points
            weights = side * weights
            cause = "The time limit ended the search."
        except PrecisionError:
            allowed = np.ones(len(signs), bool)
            if self.max_features is not None:
                allowed = np.array(cast(Any, fit.exact_weights())[0]) != 0
            runner = Runner(1, time_limit=self.time_limit).share(0.1)
            weights, bias = _rounded_fit(points, labels, totals, has_bias, signs, allowed, runner)
            cause = f"Floats cannot hold the weights of a fit with {fit.errors:,} errors."
        if self.class_weight is not None and has_bias:
            bias = _leaning_bias(points, weights, bias, float(factors[0] / factors.sum()))
        self.coef_, self.intercept_ = np.array([weights]) + 0.0, np.array([bias])
        self.errors_ = plain_number(costs[self._predicted(X) != y].sum(), unit)
        self.lower_bound_ = fit.lower_bound
        if self.lower_bound_ < self.errors_:
            warn(
                f"{cause} Errors: {self.errors_:,}. "
                f"The fewest possible is at least {self.lower_bound_:,}."
            )
        return self

    def _class_factors(self, y: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """The two classes' weights, as fractions."""
        given, classes = self.class_weight, self.classes_.tolist()
        if isinstance(given, str) and given == "balanced":
            totals = [costs[y == label].sum() for label in classes]
            return np.array([Fraction(sum(totals), 2 * total or 1) for total in totals])
        if not isinstance(given, Mapping) or any(label not in classes for label in given):
            raise InputError(
                f"class_weight must be 'balanced', or a dict whose keys are among {classes}, "
                f"not {shown(given)}."
            )
        factors = [as_fraction(given.get(label, 1)) for label in classes]
        if any(factor is None or factor < 0 for factor in factors):
            raise InputError(
                f"Each class_weight must be a finite number, 0 or more: {shown(given)}."
            )
        return np.array(factors)

    def decision_function(self, X: Any) -> np.ndarray:
        return self._checked(X) @ self.coef_[0] + self.intercept_[0]

    def predict(self, X: Any) -> np.ndarray:
        return self._predicted(self._checked(X))

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        refuse_masked("X", X)
        return validate_data(self, X, reset=False)

    def _predicted(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[(X @ self.coef_[0] + self.intercept_[0] > 0).astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _leaning_bias(X: np.ndarray, weights: np.ndarray, bias: float, share: float) -> float:
    """A bias with the same labels, which leaves about this share of the gap to the first class.

    If the true border may be anywhere in the gap, that gives new points the least expected cost.
    """
    sums = X @ weights + bias
    if sums.min() > 0 or sums.max() <= 0:
        return bias
    below, above = sums[sums <= 0].max(), sums[sums > 0].min()
    moved = bias - (below + np.clip(share, 0.01, 0.99) * (above - below))
    is_sure = surely_give(
        rational_matrix(X).with_ones(),
        np.append(weights, moved)[None],
        np.packbits(sums > 0)[None],
    )
    return moved if is_sure[0] else bias


def _rounded_fit(
    X: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    has_bias: bool,
    signs: np.ndarray,
    allowed: np.ndarray,
    runner: Runner,
) -> tuple[np.ndarray, float]:
    """Float weights on the `allowed` columns, less any that get the wrong sign, and a bias."""
    weights = np.zeros(len(signs))
    if not (has_bias or allowed.any()):
        return weights, 0.0
    points = rational_matrix(
        np.column_stack([X[:, allowed], np.ones((len(X), int(has_bias)), int)])
    )
    point = fit_in_floats(Geometry(points), labels, costs, runner)
    weights[allowed] = point[: allowed.sum()]
    if (is_wrong := weights * signs < 0).any():
        return _rounded_fit(X, labels, costs, has_bias, signs, allowed & ~is_wrong, runner)
    return weights, point[-1] if has_bias else 0.0
