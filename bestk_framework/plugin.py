"""What a plugin is built from."""

from .engine.run import Run
from .extension.hooks import BackendSpec, ObserverSpec, hookimpl
from .extension.registry import Registry
from .model.algorithm import Algorithm, Problem, Subroutine
from .model.board import Board
from .model.noise import Noise
from .model.sampler import Batch, Sampler, Stopped
from .model.settings import Settings
from .model.vocabulary import Floats, Guarantee, Ints
from .sampling.backend import Arms, ArmSet, Backend, Simulator, as_backend
from .sampling.desk import Desk
from .stats.intervals import Intervals
from .stats.scores import Scorer
from .storage.export import write_export
from .storage.journal import Answer, Journal

__all__ = [
    "Algorithm",
    "Answer",
    "ArmSet",
    "Arms",
    "Backend",
    "BackendSpec",
    "Batch",
    "Board",
    "Desk",
    "Floats",
    "Guarantee",
    "Intervals",
    "Ints",
    "Journal",
    "Noise",
    "ObserverSpec",
    "Problem",
    "Registry",
    "Run",
    "Sampler",
    "Scorer",
    "Settings",
    "Simulator",
    "Stopped",
    "Subroutine",
    "as_backend",
    "hookimpl",
    "write_export",
]
