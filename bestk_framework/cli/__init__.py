"""What a plugin's command is built from."""

from ..model.tables import spans
from ..model.wording import rounded_up
from .backends import backend_group, current_backend
from .options import OutputFile, current_registry, run_options
from .output import print_result, printable

__all__ = [
    "OutputFile",
    "backend_group",
    "current_backend",
    "current_registry",
    "print_result",
    "printable",
    "rounded_up",
    "run_options",
    "spans",
]
