import asyncio
import os
import pickle
import subprocess
import sys
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_regression
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bestk_framework import InputError
from bestk_sklearn import RaceSearchCV

pytestmark = pytest.mark.slow

X, Y = make_regression(40, 3, noise=20, random_state=0)
ALPHAS = {"alpha": [300.0, 0.1, 30.0]}


class Lookup(BaseEstimator):
    """Its score on a row is that row's entry in its column. It fails where that is NaN."""

    fitted = 0

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y=None):
        Lookup.fitted += 1
        if np.isnan(X[:, self.column]).any():
            raise ArithmeticError("no such score")
        return self

    def score(self, X, y=None):
        return X[:, self.column].mean()


def raced(table, **options):
    """A search in which split i gives candidate j the score `table[i, j]`."""
    Lookup.fitted = 0
    splits = [([i], [i]) for i in range(len(table))]
    options = {"cv": splits, "refit": False, "random_state": 0} | options
    return RaceSearchCV(Lookup(), {"column": range(table.shape[1])}, **options).fit(table)


def scores(*means, splits=50, seed=0):
    """Splits differ much in how hard they are, and candidates by a little noise."""
    rng = np.random.default_rng(seed)
    return means + rng.normal(0, 0.03, (splits, 1)) + rng.normal(0, 0.01, (splits, len(means)))


def assert_alike(race, grid):
    assert race.cv_results_.keys() == grid.cv_results_.keys() | {"n_fits"}
    for key, column in grid.cv_results_.items():
        if "_test_" in key or "_train_" in key:
            np.testing.assert_allclose(race.cv_results_[key], column, err_msg=key)
    for name in "best_index_", "best_params_", "best_score_", "n_splits_", "multimetric_":
        assert getattr(race, name) == getattr(grid, name)


def test_twenty_settings_on_fifty_splits_take_under_a_third_of_the_fits():
    table = scores(*np.linspace(0.7, 0.9, 20))
    search = raced(table, epsilon=0.005)
    assert search.best_params_ == {"column": 19}
    assert search.best_score_ == search.cv_results_["mean_test_score"][19]
    result = search.result_
    assert (result.status, result.guarantee, result.scope) == ("certified", "approximate", "cases")
    assert result.selected == ["column=19"]
    assert Lookup.fitted == result.samples == search.cv_results_["n_fits"].sum() <= 300


def test_the_table_has_each_fit_under_its_own_split_and_nan_for_the_others():
    table = scores(0.5, 0.9, 0.7)
    results = pd.DataFrame(raced(table).cv_results_)
    shown = results[[f"split{i}_test_score" for i in range(50)]].to_numpy().T
    made = ~np.isnan(shown)
    assert (shown[made] == table[made]).all()
    assert made.sum(axis=0).tolist() == results.n_fits.tolist()
    assert results.n_fits.max() < 50
    np.testing.assert_allclose(results.mean_test_score, np.nanmean(shown, axis=0))
    np.testing.assert_allclose(results.std_test_score, np.nanstd(shown, axis=0))
    assert results.mean_fit_time.notna().all()
    assert results.rank_test_score.tolist() == [3, 1, 2]


def fitted(search, candidate):
    results = search.cv_results_
    return ~np.isnan([results[f"split{i}_test_score"][candidate] for i in range(search.n_splits_)])


def test_a_loser_that_met_only_easy_splits_is_not_ranked_first():
    table = scores(0.5, 0.6, 0.602)
    table[fitted(raced(table), 0)] += 0.4
    search = raced(table)
    assert search.cv_results_["mean_test_score"].argmax() == 0
    assert search.cv_results_["rank_test_score"][0] == 3
    assert search.best_index_ == table.mean(axis=0).argmax()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scoring": "neg_mean_absolute_error", "return_train_score": True},
        {"scoring": ["r2", "neg_max_error"], "refit": "neg_max_error"},
        {"scoring": lambda model, X, y: {"a": model.score(X, y), "b": model.alpha}, "refit": "b"},
    ],
)
def test_on_five_folds_it_is_a_grid_search(options):
    race, grid = (
        kind(Ridge(), ALPHAS, **options).fit(X, Y) for kind in (RaceSearchCV, GridSearchCV)
    )
    assert_alike(race, grid)
    assert race.score(X, Y) == grid.score(X, Y)
    assert (race.predict(X) == grid.predict(X)).all()


def test_a_pipeline_gets_its_weights_and_the_splitter_its_groups():
    pipeline = Pipeline([("scale", StandardScaler()), ("model", Ridge())])
    grid = [{"model": [Ridge(1), Ridge(50)]}, {"scale": ["passthrough"], "model__alpha": [200]}]
    frame = pd.DataFrame(X, columns=list("abc"))
    given = {"groups": np.arange(40) % 4, "model__sample_weight": np.arange(40) / 9}
    race, plain = (
        kind(pipeline, grid, cv=GroupKFold(4)).fit(frame, Y, **given)
        for kind in (RaceSearchCV, GridSearchCV)
    )
    assert_alike(race, plain)
    assert race.feature_names_in_.tolist() == list("abc")
    assert not hasattr(grid[0]["model"][0], "coef_")


def test_metadata_routing_and_other_settings_of_the_caller_reach_the_fits():
    with sklearn.config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight="w").set_score_request(sample_weight="w")
        given = {"groups": np.arange(40) % 4, "w": np.arange(40) / 9}
        searches = [kind(model, ALPHAS, cv=GroupKFold(4)) for kind in (RaceSearchCV, GridSearchCV)]
        assert_alike(*(search.fit(X, Y, **given) for search in searches))


def test_it_takes_a_precomputed_kernel_and_an_estimator_with_no_target():
    flowers, kinds = load_iris(return_X_y=True)
    search = RaceSearchCV(SVC(kernel="precomputed"), {"C": [1e-6, 1]}, cv=KFold(3, shuffle=True))
    assert search.fit(flowers @ flowers.T, kinds).best_params_ == {"C": 1}
    search = RaceSearchCV(KMeans(random_state=0), {"n_clusters": [1, 4]}, cv=2)
    assert search.fit(X).transform(X).shape == (40, 4)


def test_it_can_be_cloned_pickled_and_nested():
    search = RaceSearchCV(Ridge(), ALPHAS, cv=2, epsilon=0.01, random_state=3).fit(X, Y)
    assert clone(search).get_params()["epsilon"] == 0.01
    assert not hasattr(clone(search), "result_")
    assert pickle.loads(pickle.dumps(search)).result_ == search.result_
    plain = GridSearchCV(Ridge(), ALPHAS, cv=2)
    assert (cross_val_score(search, X, Y, cv=2) == cross_val_score(plain, X, Y, cv=2)).all()


def test_the_random_state_decides_the_order_of_the_splits():
    one, same, other = (fitted(raced(scores(0.5, 0.9), random_state=n), 0) for n in (1, 1, 2))
    assert one.tolist() == same.tolist() != other.tolist()


def test_refit_may_be_off_or_a_function():
    search = RaceSearchCV(Ridge(), ALPHAS, cv=2, refit=False).fit(X, Y)
    assert search.best_params_ == {"alpha": 0.1}
    assert not hasattr(search, "predict")
    search.set_params(refit=lambda results: int(results["rank_test_score"].argmax()))
    assert search.fit(X, Y).best_estimator_.alpha == 300


@pytest.mark.parametrize("grid", [{}, {"alpha": [1]}, {"alpha": [1, 1]}])
def test_one_setting_or_the_same_one_twice_is_scored_in_full(grid):
    search = RaceSearchCV(Ridge(), grid, cv=3).fit(X, Y)
    assert search.best_score_ == cross_val_score(Ridge(), X, Y, cv=3).mean()


def test_with_a_scale_the_result_is_proven():
    flowers, kinds = load_iris(return_X_y=True)
    search = RaceSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 49]}, cv=LeaveOneOut())
    search.set_params(scale=(0, 1), random_state=0).fit(flowers[::3], kinds[::3])
    assert (search.result_.guarantee, search.best_index_) == ("proven", 0)
    assert search.result_.samples < 100


def test_a_setting_that_always_fails_is_dropped_at_once_and_ranked_last():
    table = scores(0.5, np.nan, 0.9)
    with pytest.warns(FitFailedWarning, match="no such"), pytest.warns(match="1 of 3 settings"):
        search = raced(table)
    assert search.cv_results_["rank_test_score"].tolist() == [2, 3, 1]
    assert search.cv_results_["n_fits"][1] <= 2
    assert np.isnan(search.cv_results_["mean_test_score"][1])
    assert Lookup.fitted == search.result_.samples


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scale", [None, (0, 1)])
def test_what_a_leader_put_out_comes_back_if_the_leader_then_fails(scale):
    table = scores(0.1, 0.8, 0.802, 0.05, splits=100).clip(0, 1)
    healthy = raced(table, scale=scale)
    late = np.flatnonzero(fitted(healthy, 1) & fitted(healthy, 2) & ~fitted(healthy, 0))
    table[late[0], 1:3] = np.nan
    search = raced(table, scale=scale)
    assert (search.best_index_, search.result_.guarantee) == (0, "approximate")
    assert Lookup.fitted == search.cv_results_["n_fits"].sum() == search.result_.samples


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("error_score", "best"), [(0, 1), (-np.inf, 0), (-1e300, 0)])
def test_a_numeric_error_score_counts_as_a_score(error_score, best):
    table = scores(0.5, 0.9, splits=5)
    table[3, 1] = np.nan
    assert raced(table, error_score=error_score).best_index_ == best


def test_if_all_fits_fail_that_is_an_error():
    with pytest.raises(ValueError, match=r"All the \d+ fits failed"):
        raced(scores(np.nan, np.nan))


def test_if_no_setting_has_a_mean_nothing_is_certified():
    with pytest.warns(match="3 of 3 settings"):
        search = RaceSearchCV(Ridge(), ALPHAS, scoring=lambda *_: np.nan).fit(X, Y)
    assert (search.result_, search.best_index_) == (None, 0)


@pytest.mark.parametrize("error", [ArithmeticError, KeyboardInterrupt])
def test_an_error_or_ctrl_c_comes_out_as_it_is_and_leaves_no_thread(error):
    def scoring(*_):
        raise error

    before = threading.active_count()
    with pytest.raises(error):
        raced(scores(0.5, 0.9), scoring=scoring, error_score="raise")
    assert (Lookup.fitted, threading.active_count()) == (1, before)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("budget", [5, 7, 11, 40])
@pytest.mark.parametrize("last", [0.5, np.nan])
def test_the_budget_is_never_passed(budget, last):
    search = raced(scores(0.5, 0.5, 0.5, 0.5, last), budget=budget)
    assert Lookup.fitted == search.result_.samples <= budget
    assert search.result_.status == "budget"


@pytest.mark.filterwarnings("ignore", "error::RuntimeWarning:numpy")
@pytest.mark.parametrize("budget", [40, 130])
def test_the_budget_holds_when_a_new_race_asks_for_other_splits(budget):
    """With a scale and many settings, each has its own order of the splits."""
    table = np.random.default_rng(1).uniform(size=(30, 40)) ** np.linspace(0.1, 4, 40)
    table[:, 3] = np.nan
    search = raced(table, budget=budget, scale=(0, 1))
    assert Lookup.fitted == search.cv_results_["n_fits"].sum() <= budget
    assert search.best_score_ > 0.5


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"epsilon": -1}, InputError, "epsilon must be"),
        ({"budget": 0}, InputError, "budget must be"),
        ({"budget": "9"}, ValueError, "budget"),
        ({"scale": (1, 0)}, InputError, "scale"),
        ({"cv": []}, ValueError, "no splits"),
        ({"scoring": ["r2", "neg_max_error"]}, ValueError, "as in refit='r2'"),
    ],
)
def test_bad_options_are_refused_before_any_fit(options, error, message):
    with pytest.raises(error, match=message):
        raced(scores(0.5, 0.9), **options)
    assert Lookup.fitted == 0


def test_it_works_inside_a_running_loop():
    async def in_a_notebook():
        return raced(scores(0.5, 0.9)).best_index_

    assert asyncio.run(in_a_notebook()) == 1


@pytest.mark.slow
def test_n_jobs_fits_in_other_processes_and_changes_nothing():
    def scoring(model, X, y=None):
        return {"score": model.score(X, y), "process": os.getpid()}

    options = {"scoring": scoring, "refit": "score", "cv": KFold(20), "random_state": 0}
    one, two = (RaceSearchCV(Ridge(), ALPHAS, n_jobs=n, **options).fit(X, Y) for n in (1, 2))
    assert one.result_ == two.result_
    assert os.getpid() not in two.cv_results_["mean_test_process"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "grid"), [(Ridge(), {"alpha": [0.1, 1.0]}), (SVC(), {"C": [0.1, 1.0]})]
)
def test_it_passes_the_estimator_checks_that_a_grid_search_passes(model, grid):
    from sklearn.utils.estimator_checks import check_estimator

    def passed(kind):
        with warnings.catch_warnings(action="ignore"):
            checks = check_estimator(kind(model, grid, cv=2, error_score="raise"), on_fail=None)
        return sorted(check["check_name"] for check in checks if check["status"] == "passed")

    assert len(expected := passed(GridSearchCV)) > 40
    assert passed(RaceSearchCV) == expected


@pytest.mark.slow
def test_without_scikit_learn_the_message_names_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; import bestk_sklearn"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert 'pip install ".[sklearn]"' in done.stderr
