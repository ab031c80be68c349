"""Each item's ratings, as counts of distinct values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from bestk_framework import Bounded, InputError
from bestk_framework.plugin import Floats, Ints, Noise

from .authors import Authors
from .responses import Responses
from .wording import counted, listed, quoted

VERY_FEW = 10
ASSUMED_SCALE = (
    "The scale was taken from the ratings seen, so the guarantee is approximate. "
    "Give --scale LOW:HIGH or --sigma for a proven one."
)


@attrs.frozen(eq=False, slots=False)
class Ratings:
    """Item i has `levels[edges[i]:edges[i + 1]]`, ascending and never empty, `counts` times."""

    source: str
    names: Sequence[str]
    levels: Floats
    counts: Ints
    edges: Ints
    #: What was read and what was skipped, in sentences.
    notes: Sequence[str] = ()
    #: The same ratings one by one, unless the file has only their counts.
    authors: Authors | None = None
    #: What may make the result wrong, with the option that mends it.
    warnings: Sequence[str] = ()
    #: How many runs failed or have no score, and were left out.
    failures: int = 0
    #: Whether less is better. None if the file does not say.
    minimize: bool | None = None
    #: The range that the tool which wrote the file guarantees.
    scale: Bounded | None = None
    unit: str = ""
    #: What one independent row is, such as "fold" or "run". Empty if the file does not say.
    noun: str = ""
    #: Why the rows are not independent, if they are known not to be.
    caveat: str = ""
    #: Whether a skipped question has a row, so that one without a row was never asked.
    lists_skips: bool = False
    #: The time that a person took for a rating, on average, if the file says.
    seconds: float | None = None

    @classmethod
    def of(
        cls,
        source: str,
        names: Sequence[str],
        places: Ints,
        tally: tuple[Ints, Floats, Ints],
        notes: Sequence[str],
        authors: Authors | None,
    ) -> Ratings:
        """From a sorted tally of items, levels and counts, and the `places` of `keep_items`."""
        owners, levels, counts = tally
        is_kept = places >= 0
        widths = np.bincount(owners, minlength=len(names))[is_kept]
        return cls(
            source=source,
            names=list(compress(names, is_kept)),
            levels=levels[is_kept[owners]],
            counts=counts[is_kept[owners]],
            edges=np.concatenate([[0], widths.cumsum()]),
            notes=notes,
            authors=authors,
        )

    @property
    def are_votes(self) -> bool:
        """Then an item's ratings are its verdicts: 1 for a win, ½ for a tie and 0 for a loss."""
        return self.authors is not None and self.authors.bare.rivals is not None

    @property
    def responses(self) -> Responses | None:
        """Each rating or vote with its rater and its case, as far as the file says."""
        return self.authors.found[0] if self.authors else None

    @property
    def notes_with_authors(self) -> list[str]:
        return [*self.notes, *(self.authors.found[1] if self.authors else ())]

    @property
    def notes_without_authors(self) -> list[str]:
        """For a use that ignores who rated."""
        unused = self.authors.columns.columns if self.authors else []
        return [
            *self.notes,
            *[f"Only pairing and `plan --people` use {listed(unused)}."] * bool(unused),
        ]

    @cached_property
    def owners(self) -> Ints:
        """The item of each level."""
        return np.arange(len(self.names)).repeat(np.diff(self.edges))

    @cached_property
    def sizes(self) -> Ints:
        return np.add.reduceat(self.counts, self.edges[:-1])

    @cached_property
    def means(self) -> Floats:
        means: Floats = np.add.reduceat(self.levels * self.counts, self.edges[:-1]) / self.sizes
        return means

    def noise(self, declared: Noise | None) -> Noise:
        """The declared model, if the ratings fit it; with none, the range of the file."""
        low, high = self.levels.min(), self.levels.max()
        if declared is None and low == high:
            raise InputError(
                f"Every rating in {self.source} is {low:g}, so its scale is unknown. "
                "Check that these are the right columns, or give --scale LOW:HIGH."
            )
        if isinstance(declared, Bounded) and not declared.low <= low <= high <= declared.high:
            at = self.levels.argmin() if low < declared.low else self.levels.argmax()
            value = f"{self.levels[at]:.15g}"
            off = np.unique(
                self.levels[(self.levels < declared.low) | (self.levels > declared.high)]
            )
            codes = " ".join(f"--missing {code:.15g}" for code in off[:3])
            way_out = f" or, if it means no rating, add {codes}"
            raise InputError(
                f"{self.source}: {quoted(self.names[self.owners[at]])} has the rating {value}, "
                f"which is not {declared}. Widen --scale"
                f"{way_out if len(off) <= 3 else f': they run from {low:g} to {high:g}'}."
            )
        return declared or Bounded(low, high)

    def warn_of_few(self, selected: Sequence[str]) -> Iterator[str]:
        unit = "vote" if self.are_votes else "rating"
        sizes = dict(zip(self.names, self.sizes.tolist(), strict=True))
        if few := sorted(
            (name for name in selected if sizes[name] < VERY_FEW), key=sizes.__getitem__
        ):
            would_do = (self.sizes >= VERY_FEW).sum() > len(selected)
            yield (
                f"Selected on very few {unit}s: {listed(few)}, with "
                f"{'as few as ' * (len(few) > 1)}{counted(sizes[few[0]], unit)}."
            ) + f" --min-ratings {VERY_FEW} leaves such items out." * bool(would_do)


def keep_items(
    source: str, names: Sequence[str], sizes: NDArray[Any], least: int, unit: str
) -> tuple[Ints, list[str]]:
    """Each item's index among those with `least` ratings or more, or else −1; and a note."""
    is_kept = sizes >= least
    if not is_kept.any():
        most = int(sizes.max())
        raise InputError(
            f"No item in {source} has {least:,} {unit}; the most is {most:,}. "
            f"Give --min-ratings {most} or less."
        )
    few = [name for name in compress(names, ~is_kept) if name]
    limit = "no" if least == 1 else f"fewer than {least:,}"
    note = f"Left out {counted(len(few), 'item')} with {limit} {unit}: {listed(few)}."
    return np.where(is_kept, is_kept.cumsum() - 1, -1), [note] * bool(few)
