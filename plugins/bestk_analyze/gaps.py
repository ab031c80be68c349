"""What a file's missing ratings leave of its verdicts, and the warnings that say so."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from bestk_framework.plugin import Ints
from bestk_reading import Ratings
from bestk_reading.wording import listed, plural, quoted

from .blanks import short_item
from .method import Method
from .panel import Panel
from .verdicts import Verdicts

_RISK = "That misleads if what is missing would have been higher or lower."


class Gaps:
    def __init__(self, ratings: Ratings, panel: Panel | None, method: Method) -> None:
        self._ratings, self._panel, self._method = ratings, panel, method
        self._filled = method.blanks.filled(0) if method.blanks else panel
        self._short = short_item(self._filled) if self._filled else None
        self._need_charging = bool(method.blanks or method.lacks_pairs)
        #: A mean is charged for a row's blanks only where the row has the item at all.
        self._lack_items = method.needs_scale and (not panel or panel.has_gaps)
        #: The reader tells runs that failed from questions that were skipped.
        self._are_failures = any("--failure-score" in warning for warning in ratings.warnings)
        #: Whether the verdicts count each missing rating at its worst.
        self.are_charged = False

    def charged(self, verdicts: Verdicts) -> Verdicts:
        """The same with the gaps at their worst, if that loses nothing or they show a bias."""
        method, blanks = self._method, self._method.blanks
        if not (self._need_charging and method.can_charge):
            return verdicts
        strict = Verdicts.of(method, method.proven(charge_gaps=True))
        is_suspect = blanks is not None and blanks.overrepresented is not None
        self.are_charged = is_suspect or strict.say_as_much_as(verdicts)
        return strict if self.are_charged else verdicts

    @property
    def undo_proof(self) -> bool:
        is_left_out = (self._need_charging or self._are_failures) and not self.are_charged
        return is_left_out or self._short is not None or (self._are_failures and self._lack_items)

    def assumptions(self) -> list[str]:
        """Lines that are absent leave no trace but counts that differ."""
        if self._filled:
            is_uneven = self._lack_items or np.ptp(self._filled.repeats) > 0
        else:
            is_uneven = self._has_blank_cells or np.ptp(self._ratings.sizes) > 0
        is_assumed = (self.undo_proof or is_uneven) and not self._ratings.are_votes
        return ["any missing ratings are like those that were given"] if is_assumed else []

    def warnings(self, selected: Ints) -> Iterator[str]:
        method, panel, names = self._method, self._panel, self._ratings.names
        if panel is None:
            if self._has_blank_cells and not self._are_failures:
                yield f"Some ratings are missing, so an item's mean is that of the rest. {_RISK}"
            return
        who = plural(2, panel.noun)
        if method.lacks_pairs and not self.are_charged:
            yield (
                f"Some ratings are missing, so two items are compared among the {who} that have "
                "both. Those may be unlike the rest, so the result is approximate."
            )
        elif self._lack_items and len(panel.scores) > panel.size:
            warning = (
                f"Some ratings are missing, so an item's mean is that of the {who} that have one "
                f"for it. {_RISK}"
            )
            if unlike := method.unlike_pair(selected):
                warning += (
                    f" There is a sign of that for {listed([names[i] for i in unlike])}, so such "
                    f"pairs are parted only if the {who} that have both agree."
                )
            yield warning
        if self._short is not None:
            yield (
                f"Some ratings may be missing: {who} have fewer of {quoted(names[self._short])} "
                f"than of their other items. So the result is approximate. {_RISK}"
            )
        if blanks := method.blanks:
            said = f"Some ratings are missing ({len(blanks.items):,}) where one {panel.noun}"
            said += " has others"
            if (item := blanks.overrepresented) is not None:
                said += f", and {quoted(names[item])} has more than its share of them"
            if self.are_charged:
                yield f"{said}. The bounds hold whatever they would have been."
            else:
                yield f"{said}. They were left out, so the result is approximate. {_RISK}"

    @property
    def _has_blank_cells(self) -> bool:
        responses = self._ratings.responses
        if responses is None or self._ratings.are_votes:
            return False
        is_blank = np.isnan(responses.cells) & (responses.items >= 0)
        return bool(
            (is_blank if is_blank.shape[1] == 1 else is_blank & ~responses.is_unasked).any()
        )
