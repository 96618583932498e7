"""A scikit-learn classifier over `Neuron.best_fit`."""

from typing import Any, Self

import numpy as np

from labelings.errors import InputError, import_extra, warn
from labelings.models.fits import checked_weights
from labelings.models.neuron import Neuron

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["ThresholdClassifier"]


class ThresholdClassifier(ClassifierMixin, BaseEstimator):
    """The linear classifier with the fewest training errors, for two classes.

    Args:
        fit_intercept: Whether the neuron has a bias.
        time_limit: The seconds to search for. It warns if they end before the proof does.
        workers: The number of threads; all cores by default.

    Attributes:
        coef_: The weights, of shape `(1, n_features)`.
        intercept_: The bias, of shape `(1,)`.
        errors_: The training errors, or their total weight.
        lower_bound_: No linear classifier makes fewer.
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        time_limit: float | None = 60,
        workers: int | None = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.time_limit = time_limit
        self.workers = workers

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(f"Only binary classification is supported, but y has {found}.")
        costs, unit = checked_weights(sample_weight, len(y))
        if not costs.any():
            raise InputError("sample_weight is all zero; at least one weight must be positive.")
        # Sorted distinct rows make the fit the same for any order, and for repeats as for weights.
        counted = costs > 0
        labelled = np.column_stack([X, y == self.classes_[1]])[counted]
        rows, inverse = np.unique(labelled, axis=0, return_inverse=True)
        totals = np.zeros(len(rows), object)
        np.add.at(totals, inverse, costs[counted] * unit)
        fit = Neuron(rows[:, :-1], bias=self.fit_intercept).best_fit(
            rows[:, -1] > 0, sample_weight=totals, time_limit=self.time_limit, workers=self.workers
        )
        self.coef_, self.intercept_ = np.array([fit.weights]), np.array([fit.bias])
        self.errors_, self.lower_bound_ = fit.errors, fit.lower_bound
        if fit.lower_bound < fit.errors:
            warn(f"The time limit ended the search. {fit}")
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_[0] + self.intercept_[0]

    def predict(self, X: Any) -> np.ndarray:
        is_positive = self.decision_function(X) >= 0
        return self.classes_[is_positive.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
