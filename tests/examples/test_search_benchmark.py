import importlib

from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB


def test_the_search_benchmark_counts_each_searchs_fits(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "examples" / "benchmarks")
    script = importlib.import_module("search")
    tiny = load_iris(return_X_y=True), 135, GaussianNB(), {"var_smoothing": [1e-9, 1e3]}
    monkeypatch.setitem(script.PROBLEMS, "tiny", tiny)
    cells, misses = script.measure("tiny", seeds=1)
    fits = {label: int(cell.partition(";")[0]) for label, cell in cells.items()}
    assert (fits["grid, 50 splits"], fits["grid, 5 splits"]) == (100, 10)
    assert fits["race"] < 100
    assert misses["race"] == 0
