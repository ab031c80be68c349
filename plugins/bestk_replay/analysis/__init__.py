"""What a finished file proves: `bestk analyze`, and the function of that name."""

from .command import analyze_command
from .function import analyze

__all__ = ["analyze", "analyze_command"]
