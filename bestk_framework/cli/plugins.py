"""`bestk plugins`."""

from __future__ import annotations

import click

from ..extension.registry import KINDS
from .options import current_registry


@click.command()
def plugins() -> None:
    """List what is installed, and from where."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table("kind", "name", "from", "guarantee", "", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for entry in sorted(current_registry().entries, key=lambda e: (KINDS.index(e.kind), e.name)):
        summary = (entry.item.help or "").strip().partition("\n")[0]
        guarantee = getattr(entry.item, "guarantee", "")
        table.add_row(*map(Text, (entry.kind, entry.name, entry.origin, guarantee, summary)))
    console = Console()
    if not console.is_terminal:
        console.width = 400
    console.print(table)
