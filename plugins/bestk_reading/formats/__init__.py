"""The tools whose files are known: one module a tool, each registered through `bestk_formats`."""

from bestk_framework.plugin import Format, TableFormat

from . import (
    alpaca_eval,
    cv_results,
    google_benchmark,
    hyperfine,
    inspect_ai,
    journal,
    label_studio,
    lm_eval,
    nested,
    promptfoo,
    pytest_benchmark,
    surveys,
)

#: The first that recognises a file reads it, so the least particular comes last.
BUILT_IN: list[Format | TableFormat] = [
    *journal.FORMATS,
    inspect_ai.FORMAT,
    lm_eval.FORMAT,
    promptfoo.FORMAT,
    alpaca_eval.FORMAT,
    cv_results.FORMAT,
    *hyperfine.FORMATS,
    *google_benchmark.FORMATS,
    pytest_benchmark.FORMAT,
    *label_studio.FORMATS,
    *surveys.FORMATS,
    nested.FORMAT,
]
