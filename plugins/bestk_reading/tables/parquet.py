"""A Parquet file as a grid of text cells."""

from __future__ import annotations

import io
from pathlib import Path

from bestk_framework import InputError

from ..wording import listed
from .grids import TextGrid
from .text import check_size


def read_parquet(path: Path, data: bytes) -> TextGrid:
    """`{"a": {"b": 1}}` has the column `a.b`. Lists and bytes, which are no scores, stay unread."""
    try:
        import pyarrow as pa
        import pyarrow.csv
        import pyarrow.parquet
    except ImportError as error:
        raise InputError(
            f"{path} is a Parquet file, which needs pyarrow. Install bestk's extra `parquet`, or "
            "run `pip install pyarrow`."
        ) from error

    text = io.BytesIO()
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        leaves = [file.schema.column(index) for index in range(len(file.schema))]
        kept = [
            leaf.path
            for leaf in leaves
            if not leaf.max_repetition_level
            and not ("BYTE_ARRAY" in leaf.physical_type and leaf.logical_type.type == "NONE")
        ]
        for batch in file.iter_batches(10_000, columns=kept):
            table = pa.Table.from_batches([batch])
            while any(map(pa.types.is_struct, table.schema.types)):
                table = table.flatten()
            options = pyarrow.csv.WriteOptions(include_header=not text.tell())
            pyarrow.csv.write_csv(table, text, options)
            check_size(path, text.tell())
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path} is not a Parquet file that can be read ({error}). Write it again."
        ) from error
    grid = TextGrid(str(path), text.getvalue().decode(), is_records=True)
    if skipped := {leaf.path.partition(".")[0]: None for leaf in leaves if leaf.path not in kept}:
        grid.notes.append(f"Skipped the lists or bytes in {listed(list(skipped))}.")
    return grid
