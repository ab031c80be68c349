"""Reading text, numbers and tables as people save them. Every fault is an `InputError`."""

from .file_types import Source
from .numbers import NumberReader, is_missing, is_number, read_numbers
from .table import Table, fold, read_table, tidy
from .text import read_text

__all__ = [
    "NumberReader",
    "Source",
    "Table",
    "fold",
    "is_missing",
    "is_number",
    "read_numbers",
    "read_table",
    "read_text",
    "tidy",
]
