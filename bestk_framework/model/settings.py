"""The options of a run, checked before any sample is drawn."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from itertools import islice
from typing import Any

import attrs

from .errors import InputError
from .events import plain
from .noise import Bounded, Noise, SubGaussian, noise_from_dict, noise_to_dict
from .prices import checked_price
from .records import restored, too_new
from .vocabulary import SLOTS, By

MOST_CASES = 10_000_000
#: For each number: its type, the rule in words, and the rule.
_NUMBERS: dict[str, tuple[type, str, Callable[[Any], bool]]] = {
    "k": (int, "a whole number from 1 to the number of arms", lambda x: x >= 1),
    "delta": (float, "a probability between 0 and 1, such as 0.05", lambda x: 1e-200 < x < 1),
    "epsilon": (float, "a finite number, 0 or more", lambda x: x >= 0),
    "budget": (int, "a whole number, at least one sample an arm", lambda x: x >= 1),
    "seed": (int, "a whole number, 0 or more", lambda x: x >= 0),
    "concurrency": (int, "a whole number, 1 or more", lambda x: x >= 1),
    "ahead": (int, "a whole number, 0 or more", lambda x: x >= 0),
    "timeout": (float, "a number of seconds above 0", lambda x: x > 0),
    "retries": (int, "a whole number, 0 or more", lambda x: x >= 0),
    "rate": (float, "a number of attempts a second above 0", lambda x: x > 0),
    "failure_score": (float, "a finite number", lambda x: x > -math.inf),
    "max_cost": (float, "an amount of money above 0", lambda x: x > 0),
    "resident": (int, "a whole number of arms, 1 or more", lambda x: x >= 1),
}
#: Stored only when given, so that an older release still opens a run that has none of them.
_STORED_IF_GIVEN = ("question_options", "cost", "max_cost", "resident")
_SWITCHES = (
    "minimize",
    "drift",
    "parallel_simulation",
    "paired",
    "generalize",
    "approximate",
    "order",
    "trust_repeats",
    "retry_failed",
)


def _listed(cases: Any) -> Sequence[Any] | None:
    if cases is None or isinstance(cases, range | tuple):
        return cases
    if hasattr(cases, "columns"):
        raise InputError('cases must be a list. For a data frame, give frame.to_dict("records").')
    if isinstance(cases, str | bytes | Mapping | Set) or not isinstance(cases, Iterable):
        raise InputError(f"cases must be a list, in a fixed order, not {type(cases).__name__}.")
    listed = tuple(islice(cases, MOST_CASES + 1))
    if len(listed) > MOST_CASES:
        raise InputError(f"There are over {MOST_CASES:,} cases. For endless ones, use --paired.")
    return listed


def _priced(cost: Any) -> float | Mapping[str, float] | None:
    if cost is None:
        return None
    if hasattr(cost, "items"):
        return {name: checked_price(x, f'The cost of "{name}"') for name, x in cost.items()}
    return checked_price(cost, "A price for --cost")


@attrs.frozen(kw_only=True)
class Settings:
    """The options of a run. None leaves one to the backend, or means no limit."""

    #: 0 if the question takes none.
    k: int
    delta: float = 0.05
    epsilon: float = 0.0
    budget: int | None = None
    minimize: bool = False
    seed: int = 0
    noise: Noise | None = None
    drift: bool | None = None
    #: A name or an `Algorithm`.
    algorithm: Any = None
    subroutines: str | None = None
    #: From slots to names or `Subroutine` objects.
    use: Mapping[str, Any] = attrs.field(factory=dict)
    parallel_simulation: bool = False
    concurrency: int | None = None
    ahead: int | None = None
    timeout: float | None = None
    retries: int = 3
    rate: float | None = None
    cases: Sequence[Any] | None = attrs.field(default=None, converter=_listed, repr=False, eq=False)
    paired: bool = False
    generalize: bool = False
    approximate: bool = False
    by: By = "mean"
    order: bool = False
    versus: str | None = None
    #: The score of a case on which an arm keeps failing.
    failure_score: float | None = None
    #: Whether a call that was cut off, and made again, counts like any other.
    trust_repeats: bool = False
    #: Whether the calls that got the `failure_score` are made again. It is never stored.
    retry_failed: bool = False
    #: The price of one call: of any arm, or by the arm's name.
    cost: float | Mapping[str, float] | None = attrs.field(default=None, converter=_priced)
    #: A budget in money.
    max_cost: float | None = None
    #: The most arms that are loaded at once.
    resident: int | None = None
    #: The options of a plugin's question, by keyword.
    question_options: Mapping[str, Any] | None = None

    @property
    def asked(self) -> dict[str, Any]:
        """All the options that were given to say what is asked."""
        own = {"k": self.k or None, "order": self.order or None, "versus": self.versus}
        return {name: x for name, x in own.items() if x is not None} | {
            **(self.question_options or {})
        }

    @property
    def has_rows(self) -> bool:
        """Whether the arms are to be scored on the same cases."""
        return self.cases is not None or self.paired or self.by == "wins"

    def __attrs_post_init__(self) -> None:
        for name, (kind, rule, holds) in _NUMBERS.items():
            value: Any = getattr(self, name)
            if value is None or (name == "k" and value == 0 and self.asked):
                continue
            real = isinstance(value, numbers.Real) and not isinstance(value, bool)
            if not (
                real and holds(value) and value < math.inf and (kind is float or value % 1 == 0)
            ):
                raise InputError(f"{name} must be {rule}, not {value!r}.")
            object.__setattr__(self, name, kind(value))
        for name in _SWITCHES:
            if (value := getattr(self, name)) is not None:
                if value not in (True, False):  # The text "false" would count as true.
                    raise InputError(f"{name} must be True or False, not {value!r}.")
                object.__setattr__(self, name, bool(value))
        if not isinstance(self.noise, Noise | None):
            raise InputError(
                "noise must be Bounded(low, high), SubGaussian(sigma) or Estimated(), "
                f"not {self.noise!r}."
            )
        if self.by not in ("mean", "wins"):
            raise InputError(f'by must be "mean" or "wins", not {self.by!r}.')
        if not isinstance(self.versus, str | None):
            raise InputError(f"versus must be an arm's name, not {self.versus!r}.")
        if self.cases is not None and not 0 < len(self.cases) <= MOST_CASES:
            raise InputError(f"Give from 1 to {MOST_CASES:,} cases, not {len(self.cases):,}.")
        if not isinstance(self.use, Mapping):
            raise InputError('use must map slots to subroutines, as in {"partition": "paper"}.')
        for slot in self.use:
            if slot not in SLOTS:
                raise InputError(f'There is no slot "{slot}". The slots: {", ".join(SLOTS)}.')

    def declared(self) -> list[str]:
        """The names of those that are not at their default."""
        defaults = Settings(k=1)
        return [
            name
            for name in attrs.fields_dict(Settings)
            if name == "k" or getattr(self, name) != getattr(defaults, name)
        ]

    @classmethod
    def from_options(
        cls, options: Mapping[str, Any], asking: Collection[str] = ()
    ) -> tuple[Settings, dict[str, Any]]:
        """The settings among the keywords of `select`, and the other keywords.

        None stands for an option that was not given. `asking` has the keywords of the plugins'
        questions, which `Registry.settings` knows.
        """
        others = {name: value for name, value in options.items() if value is not None}
        noise = _declared_noise(*(others.pop(name, None) for name in ("noise", "scale", "sigma")))
        own = {name: others.pop(name) for name in attrs.fields_dict(cls) if name in others}
        asked = {name: others.pop(name) for name in asking if name in others}
        if asked := {name: _as_json(name, x) for name, x in asked.items() if x is not False}:
            own["question_options"] = asked
        if "k" not in own and not own.keys() & {"versus", "question_options"}:
            raise InputError("Say how many arms to select, with -k.")
        own.setdefault("k", 0)
        return cls(noise=noise, **own), others

    def to_dict(self) -> dict[str, Any]:
        """As JSON, with algorithms and subroutines by name, and the cases by their number."""
        fields = attrs.asdict(
            self, recurse=False, filter=attrs.filters.exclude("retry_failed")
        ).items()
        return {name: x for name, x in fields if x is not None or name not in _STORED_IF_GIVEN} | {
            "noise": self.noise and noise_to_dict(self.noise),
            "cases": self.cases and len(self.cases),
            "algorithm": getattr(self.algorithm, "name", self.algorithm),
            "use": {slot: getattr(chosen, "name", chosen) for slot, chosen in self.use.items()},
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Settings:
        """The inverse of `to_dict`. The cases come back as their indices."""
        if unknown := sorted(stored.keys() - attrs.fields_dict(cls)):
            raise too_new(f'The stored setting "{unknown[0]}"')
        noise, cases = stored.get("noise"), stored.get("cases")
        made = {"noise": noise and noise_from_dict(noise), "cases": cases and range(cases)}
        return restored(cls, {**stored, **made}, "run")


def _as_json(name: str, value: Any) -> Any:
    if (stored := plain(value)) is None:
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return stored


def _declared_noise(noise: Any, scale: Any, sigma: Any) -> Any:
    if sum(given is not None for given in (noise, scale, sigma)) > 1:
        raise InputError("Declare the noise once: give --scale or --sigma (or noise=), not two.")
    if sigma is not None:
        return SubGaussian(sigma)
    if scale is None:
        return noise
    try:
        low, high = map(float, scale.split(":") if isinstance(scale, str) else scale)
    except (TypeError, ValueError):
        raise InputError(f"The scale must be LOW:HIGH, as in 1:5, not {scale!r}.") from None
    return Bounded(low, high)
