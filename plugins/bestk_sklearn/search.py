"""`RaceSearchCV`."""

from __future__ import annotations

import time
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import _fit_context, clone, is_classifier
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv

# These private helpers are GridSearchCV's own, so that a fit here is exactly a fit there.
from sklearn.model_selection._validation import (
    _fit_and_score,
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils import check_random_state, indexable
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params

from .fits import Cell, Fits, Outcome
from .race import race
from .table import cv_results, race_ranks


class RaceSearchCV(GridSearchCV):  # type: ignore[misc]
    """A grid search that stops fitting a setting once the splits so far show that it has lost.

    With probability about 1 − `delta`, the mean score of `best_params_` over all splits of `cv` is
    within `epsilon` of the best setting's. That is a claim about these splits of this data. It
    needs many splits, as from `RepeatedKFold`: on 5 folds every fit is made.

    It takes the parameters of `GridSearchCV`, and has its attributes. These are its own:

    Parameters
    ----------
    epsilon : float, default=0.0
        A difference in the score that is too small to matter.
    delta : float, default=0.05
        The chance of a wrong pick that you allow.
    budget : int, default=None
        The most fits to make, apart from the refit.
    scale : (float, float), default=None
        The lowest and highest possible score. With it the guarantee is proven, at the price of
        many more fits. Without it, a sequential t-test gives an approximate one.
    random_state : int, RandomState or None, default=None
        Decides the order in which the splits are taken.

    Attributes
    ----------
    `result_` : bestk_framework.Result or None
        What is certified, and the number of fits as `samples`. None if failures left no race.
    `cv_results_` : dict
        A split that a setting was not fitted on is NaN. Means are over its `n_fits` other splits,
        as is `best_score_`.
    """

    # The other options are checked by the race.
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **GridSearchCV._parameter_constraints,
        "budget": [Integral, None],
    }

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        epsilon: float = 0.0,
        delta: float = 0.05,
        budget: int | None = None,
        scale: tuple[float, float] | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.epsilon = epsilon
        self.delta = delta
        self.budget = budget
        self.scale = scale
        self.random_state = random_state

    @_fit_context(prefer_skip_nested_validation=False)  # type: ignore[untyped-decorator]
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Race the settings, and refit the winner. `params` are as for `GridSearchCV.fit`."""
        scorers, _ = self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params=params))
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(cv.split(X, y, **routed.splitter.split))
        candidates = list(ParameterGrid(self.param_grid))
        if not (splits and candidates):
            raise ValueError("No fits were performed: cv has no splits, or param_grid no settings.")
        if isinstance(self.scoring, list | tuple | dict):
            self._raced_metric(self.scoring)

        def one_fit(candidate: int, split: int) -> Any:
            return delayed(_fit_and_score)(
                clone(self.estimator),
                X,
                y,
                scorer=scorers,
                train=splits[split][0],
                test=splits[split][1],
                parameters=candidates[candidate],
                fit_params=routed.estimator.fit,
                score_params=routed.scorer.score,
                return_train_score=self.return_train_score,
                return_times=True,
                error_score=self.error_score,
                verbose=self.verbose,
                split_progress=(split, len(splits)),
                candidate_progress=(candidate, len(candidates)),
            )

        names = _names(candidates)
        with Parallel(n_jobs=self.n_jobs, pre_dispatch=self.pre_dispatch) as parallel:

            def fit_all(cells: list[Cell]) -> list[Outcome]:
                return list(parallel(one_fit(*cell) for cell in cells))

            fits = Fits((len(candidates), len(splits)), fit_all, self._raced_score)
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
            options = {"epsilon": self.epsilon, "delta": self.delta, "scale": self.scale}
            result = race(fits, names, self.budget, seed=seed, **options)

        self._record(fits, candidates, names.index(result.selected[0]) if result else None)
        self.result_, self.n_splits_ = result, len(splits)
        self.scorer_ = getattr(scorers, "_scorers", scorers)
        if self.verbose and result:
            print(result.summary("setting"))
        if self.refit:
            self._refit(X, y, routed.estimator.fit)
        return self

    def _raced_metric(self, metrics: Any) -> str:
        if not (isinstance(self.refit, str) and self.refit in metrics):
            raise ValueError(
                "RaceSearchCV races on one metric. Name it with refit, as in "
                f"refit={next(iter(metrics))!r}, or give only that one as scoring."
            )
        return self.refit

    def _raced_score(self, outcome: Outcome) -> float:
        scores = outcome["test_scores"]
        return float(scores[self._raced_metric(scores)] if isinstance(scores, dict) else scores)

    def _record(self, fits: Fits, candidates: list[dict[str, Any]], winner: int | None) -> None:
        outcomes = list(fits.outcomes.values())
        _warn_or_raise_about_fit_failures(outcomes, self.error_score)
        _insert_error_scores(outcomes, self.error_score)
        if (failed := fits.failed).any():
            warnings.warn(
                f"{failed.sum()} of {len(failed)} settings have a non-finite test score on some "
                "split, and were left out of the race.",
                stacklevel=4,
            )
        self.multimetric_ = isinstance(outcomes[0]["test_scores"], dict)
        metric = self.refit if self.multimetric_ else "score"
        table = cv_results(fits, partial(self._format_results, candidates, fits.done.shape[1]))
        if winner is not None:
            table[f"rank_test_{metric}"] = race_ranks(fits, winner)
        self.cv_results_ = table
        self.best_index_ = self._select_best_index(self.refit, metric, table)
        self.best_params_ = candidates[self.best_index_]
        if not callable(self.refit):
            self.best_score_ = table[f"mean_test_{metric}"][self.best_index_]

    def _refit(self, X: Any, y: Any, params: Mapping[str, Any]) -> None:
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        began = time.perf_counter()
        best.fit(*([X] if y is None else [X, y]), **params)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - began
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_


def _names(candidates: list[dict[str, Any]]) -> list[str]:
    """Such as "C=1, gamma=0.1". Those that would be alike also get their index."""
    names = [
        " ".join(", ".join(f"{key}={value}" for key, value in one.items()).split()) or "defaults"
        for one in candidates
    ]
    times = Counter(names)
    return [name if times[name] == 1 else f"{name} (#{i})" for i, name in enumerate(names)]
