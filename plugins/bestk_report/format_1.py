"""Reading what journals of format 1 left unsaid, or should have. Their texts never change."""

from __future__ import annotations

import json
import re

import attrs

from .record import Record

_FAILED_RATERS = re.compile(r'(?<=who later failed the checks) \(".*\)(?=\. )', re.DOTALL)
_ASSUMED_SCALE = "The scale was taken from the ratings seen"


def brought_up_to_date(record: Record, fingerprint: str | None = None) -> Record:
    """A newer record comes back as it is."""
    result, settings = record.result, record.settings
    result = attrs.evolve(result, warnings=[_FAILED_RATERS.sub("", w) for w in result.warnings])
    is_raters = record.recipe and record.recipe.get("backend") == "raters"
    if is_raters and fingerprint and result.unit == "samples":
        (_, question, block_size, _), _ = json.JSONDecoder().raw_decode(fingerprint)
        facts = {"Question": question} if question else {}
        result = attrs.evolve(result, unit="ratings", sample_cost=block_size, facts=facts)
    is_assumed = any(warning.startswith(_ASSUMED_SCALE) for warning in result.warnings)
    if record.history.declared is None and is_assumed:
        settings = attrs.evolve(settings, noise=None)
    return attrs.evolve(record, result=result, settings=settings)
