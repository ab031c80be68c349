"""What `--variant` names: an algorithm, a set of subroutines, or a mix of them."""

from __future__ import annotations

from typing import Any

from bestk_framework import InputError
from bestk_framework.plugin import Registry

_PARALLEL = "parallel-simulation"


def variant_options(variant: str, registry: Registry) -> dict[str, Any]:
    """The keywords of `select` for a variant such as `lucb++` or `paper,partition=sequential`."""
    algorithms = set(registry.all("algorithm"))
    sets = set.intersection(*(set(registry.all(s)) for s in ("partition", "estimate", "eliminate")))
    options: dict[str, Any] = {}
    use: dict[str, Any] = {}
    for part in map(str.strip, variant.split(",")):
        slot, equals, subroutine = map(str.strip, part.partition("="))
        value: str | bool
        if equals:
            into, key, value = use, slot, subroutine
        elif part in algorithms:
            into, key, value = options, "algorithm", part
        elif part in sets:
            into, key, value = options, "subroutines", part
        elif part == _PARALLEL:
            into, key, value = options, "parallel_simulation", True
        else:
            raise InputError(
                f'There is no algorithm or set of subroutines "{part}". '
                f"Algorithms: {', '.join(sorted(algorithms))}. Sets: {', '.join(sorted(sets))}. "
                "A mix is written as in paper,partition=sequential."
            )
        if key in into:
            raise InputError(
                f'The variant "{variant}" chooses its {key} twice. '
                "To compare two, give each a --variant of its own."
            )
        into[key] = value
    return options | {"use": use}
