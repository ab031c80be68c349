"""Bounds on all pairs at once, in the form that the core's questions read."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import ArrayLike

from ..model.vocabulary import Floats, Ints
from .pairs import PairBounds


@attrs.frozen(eq=False)
class MatrixBounds(PairBounds):
    #: Row i, column j bounds item i minus item j from below.
    bounds: Floats

    def lower(self, firsts: ArrayLike, seconds: ArrayLike) -> Floats:
        bounds: Floats = self.bounds[np.asarray(firsts), np.asarray(seconds)]
        return bounds

    def wins(self, margin: float = 0.0) -> tuple[Ints, Ints]:
        winners, losers = np.nonzero(self.bounds > margin)
        return winners, losers
