"""Copying arms to other processes, such that the copies do not give the same samples.

A value that came twice would count as new evidence, and could certify a wrong answer.
"""

from __future__ import annotations

import io
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from bestk_framework import Arm, InputError, current_draw
from bestk_framework.plugin import FunctionArm

#: By name: a function for one draw, or an arm that takes batches.
Functions = Mapping[str, Any]

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the random generators that it copies, and the modules that may hold others."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.generators: list[object] = []
        self.modules: set[str] = set()

    def reducer_override(self, obj: object) -> Any:
        if isinstance(obj, _GENERATORS):
            self.generators.append(obj)
        elif isinstance(obj, FunctionType | type):
            self.modules.add(obj.__module__)
        elif isinstance(obj, ModuleType):
            self.modules.add(obj.__name__)
        elif isinstance(obj, Iterator) and not isinstance(obj, io.IOBase):
            raise TypeError(f"each copy of its {type(obj).__name__} would give the same values")
        return super().reducer_override(obj)


def direct_call(arm: Arm) -> Callable[[], Any] | Arm:
    """The arm's `sample`, but a plain function needs no thread of its own on a worker."""
    if hasattr(arm, "sample_batch"):
        return arm
    if not isinstance(arm, FunctionArm):
        return arm.sample
    return lambda: arm.function(*(arm.arguments(current_draw()) if arm.arguments else ()))


def check_cases(cases: Sequence[Any]) -> None:
    """Each travels with its task, so one that cannot would end the run when its turn came."""
    try:
        with open(os.devnull, "wb") as nowhere:
            cloudpickle.dump(cases, nowhere)
    except Exception as error:
        raise InputError(
            f"The cases cannot be copied to Dask's workers: {error}. Give plain data as cases, "
            "and make the rest inside the function that scores one."
        ) from error


def pack(functions: Functions, send: Sequence[ModuleType]) -> bytes:
    """The functions, with what they use from the modules in `send`."""
    by_value = cloudpickle.list_registry_pickle_by_value()
    added = {module for module in send if module.__name__ not in by_value}
    file = io.BytesIO()
    packer = _Packer(file)
    try:
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        packer.dump(functions)
        # The same pickler, so that these come back as the very objects that the functions hold.
        packer.dump((list(packer.generators), list(packer.modules)))
    except Exception as error:
        raise InputError(
            f"The arms cannot be copied to Dask's workers: {error}. Make such things inside the "
            "function that draws a sample; current_draw() gives it a slot number and a seed."
        ) from error
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


def unpack(parcel: bytes) -> Functions:
    """The functions, with every random generator in their reach seeded afresh."""
    unpacker = pickle.Unpickler(io.BytesIO(parcel))
    functions: Functions = unpacker.load()
    generators, modules = unpacker.load()
    for module in filter(None, map(sys.modules.get, modules)):
        generators += [x for x in list(vars(module).values()) if issubclass(type(x), _GENERATORS)]
    # Importing a module may have seeded the global generators too.
    for generator in [*generators, random, np.random]:
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)().state
        else:
            generator.seed()
    return functions
