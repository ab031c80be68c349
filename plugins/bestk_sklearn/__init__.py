"""`RaceSearchCV`: scikit-learn's grid search, which stops fitting the settings that have lost."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        'RaceSearchCV needs scikit-learn. In a clone of bestk, run: pip install ".[sklearn]"',
        name="sklearn",
    )

from .search import RaceSearchCV

__all__ = ["RaceSearchCV"]
