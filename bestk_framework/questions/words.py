"""Numbers and names, as they stand in a sentence."""

from __future__ import annotations

import decimal
from collections.abc import Sequence

#: A sentence names up to this many arms.
MOST_NAMES = 6


def rounded_up(tolerance: float) -> str:
    """Three figures, never fewer than is certified."""
    context = decimal.Context(prec=3, rounding=decimal.ROUND_CEILING)
    return f"{float(context.create_decimal(repr(tolerance))):g}"


def named(names: Sequence[str], noun: str, kind: str = "selected") -> str:
    """The names in quotes or, if they are many, such as "the 12 selected arms"."""
    if len(names) > MOST_NAMES:
        return f"the {len(names):,} {kind} {noun}s"
    return joined([f'"{name}"' for name in names])


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: int, noun: str) -> str:
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def is_or_are(count: int) -> str:
    return "is" if count == 1 else "are"


def money(amount: float) -> str:
    """Prices have no currency, and may be small parts of a cent."""
    return f"{amount:,.2f}".removesuffix(".00") if amount >= 1 else f"{amount:.3g}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
