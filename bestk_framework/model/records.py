"""Reading stored records back. A record may gain fields, and each new field has a default."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

import attrs

from .errors import InputError

T = TypeVar("T", bound=attrs.AttrsInstance)


def too_new(what: str) -> InputError:
    return InputError(f"{what} is from a newer version of bestk. Upgrade bestk to read it.")


def restored(cls: type[T], stored: Mapping[str, Any], what: str) -> T:
    """The record with these fields. One that it lacks gets its default, and others are ignored."""
    fields = attrs.fields_dict(cls)
    for name, field in fields.items():
        if name not in stored and field.default is attrs.NOTHING:
            raise InputError(f'The stored {what} is damaged: it has no "{name}".')
    return cls(**{name: value for name, value in stored.items() if name in fields})
