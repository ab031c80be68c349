"""The released paths of modules that now stand with their kind. New code does not use them."""

import importlib
import sys

_MOVED = {
    "cluster": "bestk_dask.cluster",
    "counter_rng": "bestk_framework.sampling.counter_rng",
    "pac": "bestk_framework.paper.pac",
    "sessions": "bestk_framework.sampling.sessions",
    "tables": "bestk_reading.tables",
}
for _name, _path in _MOVED.items():
    globals()[_name] = sys.modules[f"{__name__}.{_name}"] = importlib.import_module(_path)
