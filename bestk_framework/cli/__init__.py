"""What a plugin's command is built from."""

from ..questions.words import money, rounded_up
from ..results.columns import spans
from ..results.tables import printable
from .backends import backend_group, current_backend
from .options import AskingCommand, OutputFile, current_registry, question_options, run_options
from .output import exit_unless_passed, print_result

__all__ = [
    "AskingCommand",
    "OutputFile",
    "backend_group",
    "current_backend",
    "current_registry",
    "exit_unless_passed",
    "money",
    "print_result",
    "printable",
    "question_options",
    "rounded_up",
    "run_options",
    "spans",
]
