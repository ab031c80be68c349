"""What a plugin is built from."""

from .engine.run import Run
from .extension.hooks import BackendSpec, Export, ObserverSpec, hookimpl
from .extension.registry import Registry
from .model.algorithm import Algorithm, Problem, Subroutine
from .model.board import Board
from .model.lineup import case_order
from .model.noise import Noise
from .model.sampler import Batch, Row, Sampler, Stopped
from .model.settings import Settings
from .model.vocabulary import Floats, Guarantee, Ints
from .sampling.backend import Arms, ArmSet, Backend, Simulator, as_backend
from .sampling.desk import Desk
from .stats.cases import CaseEvidence
from .stats.intervals import Intervals
from .stats.pairs import ArmBounds, Differences, PairBounds, PairTable
from .stats.questions import Question, Standing
from .stats.scores import Scorer
from .storage.export import write_export
from .storage.journal import Answer, Journal

__all__ = [
    "Algorithm",
    "Answer",
    "ArmBounds",
    "ArmSet",
    "Arms",
    "Backend",
    "BackendSpec",
    "Batch",
    "Board",
    "CaseEvidence",
    "Desk",
    "Differences",
    "Export",
    "Floats",
    "Guarantee",
    "Intervals",
    "Ints",
    "Journal",
    "Noise",
    "ObserverSpec",
    "PairBounds",
    "PairTable",
    "Problem",
    "Question",
    "Registry",
    "Row",
    "Run",
    "Sampler",
    "Scorer",
    "Settings",
    "Simulator",
    "Standing",
    "Stopped",
    "Subroutine",
    "as_backend",
    "case_order",
    "hookimpl",
    "write_export",
]
