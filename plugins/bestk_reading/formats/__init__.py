"""The tools whose files are known: one module a tool, each registered through `bestk_formats`."""

from __future__ import annotations

import importlib
import pkgutil

from bestk_framework.plugin import Format, TableFormat


def built_in() -> list[Format | TableFormat]:
    modules = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    return [each for name in modules for each in importlib.import_module(name).FORMATS]
