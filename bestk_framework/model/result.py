"""The answer of a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs

from . import tables, wording
from .findings import ArmResult, Findings
from .noise import noise_from_dict, noise_to_dict
from .records import restored, too_new

__all__ = ["ArmResult", "Result"]

SCHEMA = 1


@attrs.frozen(kw_only=True)
class Result(Findings):
    """With probability 1 − `delta`, no arm is on the wrong side by more than `epsilon`."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. The arms have their ranks and differences only if any has."""
        unused = [
            field.name
            for field in attrs.fields(ArmResult)
            if field.default is None and all(getattr(arm, field.name) is None for arm in self.arms)
        ]
        keys = [name for name in attrs.fields_dict(ArmResult) if name not in unused]
        return {
            "schema": SCHEMA,
            **attrs.asdict(self, recurse=False),
            "selected": list(self.selected),
            "noise": noise_to_dict(self.noise),
            "warnings": list(self.warnings),
            "remarks": list(self.remarks),
            "facts": dict(self.facts),
            "arms": [{key: getattr(arm, key) for key in keys} for arm in self.arms],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Result:
        """The inverse of `to_dict`. Within a schema, keys from a later release are ignored."""
        if stored.get("schema", SCHEMA) > SCHEMA:
            raise too_new(f"This result, of schema {stored['schema']},")
        plain = restored(cls, stored, "result")
        arms = [restored(ArmResult, arm, "result") for arm in stored["arms"]]
        return attrs.evolve(plain, noise=noise_from_dict(stored["noise"]), arms=arms)

    def summary(self, noun: str = "arm") -> str:
        """What is guaranteed, and under what assumptions. `noun` is what it calls an arm."""
        return wording.summary(self, noun)

    def table(self) -> tuple[list[str], list[list[str]], int]:
        """For display: the headings, the rows around the boundary, and how many were left out."""
        return tables.table(self)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each arm, best first."""
        return tables.frame(self)

    def _repr_html_(self) -> str:
        return tables.notebook_html(self)
