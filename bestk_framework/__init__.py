"""Find the best k of n options from noisy, costly samples, with a guarantee that holds."""

from . import released  # noqa: F401
from .engine.scoring import score_all
from .engine.selection import select, select_sync
from .engine.study import Question, Study
from .extension.hooks import hookimpl
from .model.arms import Arm, Draw, Sample, current_draw
from .model.errors import (
    BackendError,
    BestkError,
    Exhausted,
    InputError,
    Interrupted,
    RetryAfter,
    SampleError,
)
from .model.events import Event, Observer
from .model.noise import Bounded, Estimated, SubGaussian
from .results.result import ArmResult, Result
from .sampling.batches import Batched
from .sampling.duels import Duels

__all__ = [
    "Arm",
    "ArmResult",
    "BackendError",
    "Batched",
    "BestkError",
    "Bounded",
    "Draw",
    "Duels",
    "Estimated",
    "Event",
    "Exhausted",
    "InputError",
    "Interrupted",
    "Observer",
    "Question",
    "Result",
    "RetryAfter",
    "Sample",
    "SampleError",
    "Study",
    "SubGaussian",
    "current_draw",
    "hookimpl",
    "score_all",
    "select",
    "select_sync",
]
