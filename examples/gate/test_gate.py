"""The same gate as a test. Run it in the folder that holds questions.txt and main.bestk."""

from pathlib import Path

import system

from bestk_framework import select_sync


def test_the_change_is_no_worse_than_main():
    result = select_sync(
        system.new,
        cases=Path("questions.txt").read_text().splitlines(),
        scale="0:1",
        known="main.bestk",
        versus="main",
        margin=0.02,
        markdown="gate.md",
    )
    assert result.passed("new"), result.summary()
