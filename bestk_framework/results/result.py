"""The answer of a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs

from ..model.arms import index_of
from ..model.errors import InputError
from ..model.noise import noise_from_dict, noise_to_dict
from ..model.records import restored, too_new
from ..model.result_data import ArmResult, ResultData
from . import tables
from .view import View

__all__ = ["ArmResult", "Result"]

SCHEMA = 1


@attrs.frozen(kw_only=True)
class Result(ResultData):
    """With probability 1 − `delta`, no arm is on the wrong side by more than `epsilon`."""

    #: By name, the same analysis of each further question that the same people answered.
    further: dict[str, Result] = attrs.field(factory=dict, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. The arms have their ranks and differences only if any has."""
        keys = self.arm_keys()
        return {
            "schema": SCHEMA,
            **attrs.asdict(self, recurse=False),
            "selected": list(self.selected),
            "noise": noise_to_dict(self.noise),
            "warnings": list(self.warnings),
            "remarks": list(self.remarks),
            "facts": dict(self.facts),
            "further": {name: each.to_dict() for name, each in self.further.items()},
            "arms": [{key: getattr(arm, key) for key in keys} for arm in self.arms],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Result:
        """The inverse of `to_dict`. Within a schema, keys from a later release are ignored."""
        if stored.get("schema", SCHEMA) > SCHEMA:
            raise too_new(f"This result, of schema {stored['schema']},")
        plain = restored(cls, stored, "result")
        arms = [restored(ArmResult, arm, "result") for arm in stored["arms"]]
        further = {name: cls.from_dict(each) for name, each in stored.get("further", {}).items()}
        noise = noise_from_dict(stored["noise"])
        return attrs.evolve(plain, noise=noise, arms=arms, further=further)

    def passed(self, name: str) -> bool | None:
        """True if this arm is certified to be in the answer, False if out, and else None."""
        arm = self.arms[index_of(name, [arm.name for arm in self.arms], "passed()")]
        if name == self.baseline:
            raise InputError(
                f'"{name}" is what the others are held against. Ask about one of them.'
            )
        view = View(self)
        if name in view.description.alternatives:
            return None
        if view.is_finished or view.selects_all:
            return arm.selected
        is_settled = arm.state != "open" and self.guarantee != "heuristic"
        return arm.state == "accepted" if is_settled else None

    def summary(self, noun: str = "arm") -> str:
        """What is guaranteed, and under what assumptions. `noun` is what it calls an arm."""
        return View(self, noun).summary

    def table(self) -> tables.Table:
        """To print, or to unpack: the headings, the rows near the boundary, and how many more."""
        return tables.Table.of(View(self))

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each arm, best first."""
        return tables.frame(View(self))

    def _repr_html_(self) -> str:
        return "".join(map(tables.notebook_html, View(self).with_further()))
