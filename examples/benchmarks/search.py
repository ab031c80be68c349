"""RaceSearchCV beside scikit-learn's searches: fits, CPU seconds and the pick's held-out score."""

from __future__ import annotations

import time
from collections import defaultdict
from typing import Any

import numpy as np
from page import parser_for, publish
from sklearn import datasets
from sklearn.base import is_classifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from bestk_sklearn import RaceSearchCV

EPSILON = 0.005
#: Each has its data, how many rows the search gets, an estimator and 20 settings.
PROBLEMS: dict[str, tuple[Any, int, Any, dict[str, Any]]] = {
    "digits": (
        datasets.load_digits(return_X_y=True),
        500,
        SVC(),
        {"C": [0.1, 1, 10, 100], "gamma": np.logspace(-6, -2, 5)},
    ),
    "cancer": (
        datasets.load_breast_cancer(return_X_y=True),
        380,
        make_pipeline(StandardScaler(), SVC()),
        {"svc__C": [0.1, 1, 10, 100], "svc__gamma": np.logspace(-4, 0, 5)},
    ),
    "diabetes": (
        datasets.load_diabetes(return_X_y=True),
        300,
        KernelRidge(kernel="rbf"),
        {"alpha": [0.001, 0.01, 0.1, 1], "gamma": np.logspace(-2, 2, 5)},
    ),
    "generated": (
        datasets.make_classification(5000, 10, n_informative=5, random_state=0),
        600,
        DecisionTreeClassifier(random_state=0),
        {"max_depth": [1, 2, 4, 8, None], "min_samples_leaf": [1, 5, 20, 50]},
    ),
}


def searches(estimator: Any, grid: dict[str, Any], size: int, seed: int) -> dict[str, Any]:
    kind = RepeatedStratifiedKFold if is_classifier(estimator) else RepeatedKFold
    five, fifty = (kind(n_splits=5, n_repeats=n, random_state=seed) for n in (1, 10))
    race = {"cv": fifty, "epsilon": EPSILON, "random_state": seed}
    # Three rounds, the last on all rows. On 50 splits, the default asks for too many rows.
    halving = {"min_resources": size // 9, "random_state": seed, "return_train_score": False}
    return {
        "grid, 50 splits": GridSearchCV(estimator, grid, cv=fifty),
        "halving, 50 splits": HalvingGridSearchCV(estimator, grid, cv=fifty, **halving),
        "race": RaceSearchCV(estimator, grid, **race),
        "grid, 5 splits": GridSearchCV(estimator, grid, cv=five),
        "halving, 5 splits": HalvingGridSearchCV(estimator, grid, cv=five, **halving),
        "race, `budget=100`": RaceSearchCV(estimator, grid, budget=100, **race),
    }


def measure(name: str, seeds: int) -> tuple[dict[str, str], dict[str, int]]:
    """Each search's cell, and how many of its picks were over ε behind on the 50 splits."""
    (X, y), size, estimator, grid = PROBLEMS[name]
    figures, misses = defaultdict(list), defaultdict(int)
    for seed in range(seeds):
        X_train, X_test, y_train, y_test = train_test_split(
            X, y, train_size=size, random_state=seed
        )
        full = None
        for label, search in searches(estimator, grid, size, seed).items():
            began = time.process_time()
            table = search.fit(X_train, y_train).cv_results_
            seconds = time.process_time() - began
            fits = sum(table.get("n_fits", [search.n_splits_ * len(table["params"])]))
            figures[label].append((fits, seconds, search.score(X_test, y_test)))
            full = full or search
            index = full.cv_results_["params"].index(search.best_params_)
            misses[label] += full.best_score_ - full.cv_results_["mean_test_score"][index] > EPSILON
    cell = "{:,.0f}; {:.1f}; {:.3f}".format
    return {label: cell(*np.mean(runs, axis=0)) for label, runs in figures.items()}, misses


def main() -> None:
    parser = parser_for(__doc__, seeds=3)
    parser.add_argument("--only", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    options = parser.parse_args()
    with threadpool_limits(1):
        cells, misses = zip(*(measure(name, options.seeds) for name in options.only), strict=True)
    rows = [
        [label, *(one[label] for one in cells), str(sum(one[label] for one in misses))]
        for label in cells[0]
    ]
    publish("search", ["search", *options.only, "misses"], rows, options.write)


if __name__ == "__main__":
    main()
