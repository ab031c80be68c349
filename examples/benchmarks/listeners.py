"""A simulated listening test: twelve voices read the same 30 sentences, rated from 1 to 5."""

from __future__ import annotations

import attrs
import numpy as np

from bestk_framework.plugin import Floats, Ints, Row

LEVELS = np.array([4.25, 4.10, 3.95, 3.85, 3.75, 3.60, 3.50, 3.40, 3.20, 3.00, 2.80, 2.50])
SENTENCES, SESSION = 30, 60
#: How much each sentence adds to a rating.
EASE = 0.3 * np.random.default_rng(0).standard_normal(SENTENCES)
EASE -= EASE.mean()


@attrs.frozen
class Listeners:
    """People differ in harshness, and 8 in 100 answer at random."""

    rng: np.random.Generator
    levels: Floats = LEVELS
    #: The standard deviation of one person's liking for one voice.
    taste: float = 0.0
    skips: float = 0.0

    def person(self, counts: Ints) -> Row:
        """Somebody who hears each voice this often, on the same sentences as far as they go."""
        rng, voices = self.rng, np.repeat(np.arange(len(counts)), counts)
        turns = np.arange(len(voices)) - (counts.cumsum() - counts)[voices]
        sentences = rng.permutation(SENTENCES)[turns]
        liking = rng.normal(self.levels + rng.normal(0, 0.5), self.taste)
        ratings = rng.normal(liking[voices] + EASE[sentences], 0.7).round().clip(1, 5)
        if rng.random() < 0.08:
            ratings[:] = rng.integers(1, 6, len(voices))
        ratings[rng.random(len(voices)) < self.skips] = np.nan
        return Row(voices, ratings, sentences)
