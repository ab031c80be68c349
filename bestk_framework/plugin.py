"""What a plugin is built from."""

from .engine.known import read_known
from .engine.selection import check_options
from .extension.formats import Format, Metric, Reader, Score, TableFormat
from .extension.hooks import BackendSpec, Export, ObserverSpec, hookimpl
from .extension.registry import Registry
from .model.algorithm import Algorithm, Problem, Subroutine
from .model.board import Board
from .model.errors import MiscountError
from .model.noise import Noise
from .model.prices import arm_prices
from .model.result_data import ResultData
from .model.sampler import Batch, Row, Sampler, Stopped
from .model.settings import Settings
from .model.slots import case_order
from .model.vocabulary import Flags, Floats, Guarantee, Ints
from .paper import pac
from .questions.choosing import question_of
from .questions.each_arm import EachArmGoal, describe_each
from .questions.measures import measure_of, within
from .questions.posing import multiplied, posed
from .questions.question import Description, Question
from .questions.versus import ReferenceGoal, Versus
from .questions.words import named
from .results.view import View
from .sampling import counter_rng
from .sampling.backend import Arms, ArmSet, Backend, Observed, Simulator, as_backend
from .sampling.desk import Desk
from .sampling.functions import FunctionArm
from .sampling.people import FurtherQuestion, RowDesk
from .sampling.remote import batch_caller
from .sampling.run import Run
from .sampling.sessions import bearable_skips, session_duels, session_ratings
from .stats.cases import CaseEvidence
from .stats.goals import Claims, Goal
from .stats.intervals import Intervals, bet_weight
from .stats.matrix import MatrixBounds
from .stats.median import median_interval
from .stats.pairs import ArmBounds, Differences, PairBounds, PairTable
from .stats.scores import Scorer
from .stats.tallies import TallyBets
from .stats.totals import Draws, TotalBounds, draw_by_weight
from .storage import amendments
from .storage.export import spreadsheet_text, write_export
from .storage.journal import Answer, Journal
from .storage.text import decode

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
    "Claims",
    "Description",
    "Desk",
    "Differences",
    "Draws",
    "EachArmGoal",
    "Export",
    "Flags",
    "Floats",
    "Format",
    "FunctionArm",
    "FurtherQuestion",
    "Goal",
    "Guarantee",
    "Intervals",
    "Ints",
    "Journal",
    "MatrixBounds",
    "Metric",
    "MiscountError",
    "Noise",
    "Observed",
    "ObserverSpec",
    "PairBounds",
    "PairTable",
    "Problem",
    "Question",
    "Reader",
    "ReferenceGoal",
    "Registry",
    "ResultData",
    "Row",
    "RowDesk",
    "Run",
    "Sampler",
    "Score",
    "Scorer",
    "Settings",
    "Simulator",
    "Stopped",
    "Subroutine",
    "TableFormat",
    "TallyBets",
    "TotalBounds",
    "Versus",
    "View",
    "amendments",
    "arm_prices",
    "as_backend",
    "batch_caller",
    "bearable_skips",
    "bet_weight",
    "case_order",
    "check_options",
    "counter_rng",
    "decode",
    "describe_each",
    "draw_by_weight",
    "hookimpl",
    "measure_of",
    "median_interval",
    "multiplied",
    "named",
    "pac",
    "posed",
    "question_of",
    "read_known",
    "session_duels",
    "session_ratings",
    "spreadsheet_text",
    "within",
    "write_export",
]
