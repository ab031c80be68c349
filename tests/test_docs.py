"""Every Python snippet in the README and the docs runs, as a reader would paste it in a notebook.

The snippets of one page share their names and a folder, which holds a copy of `examples`. One
whose first line is a comment such as `# coins.py` is saved under that name too.
"""

import ast
import asyncio
import inspect
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FENCE = re.compile(r"^( *)```py(?:thon3?)?\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def snippets(page):
    """Each with the number of lines before it."""
    text = page.read_text(encoding="utf-8")
    return [
        (text.count("\n", 0, found.start(2)), textwrap.dedent(found[2]))
        for found in FENCE.finditer(text)
    ]


def run_snippets(page):
    names, saved = {"__name__": "__main__"}, []
    try:
        for lines_before, source in snippets(page):
            if file := re.match(r"# (\w+)\.py\n", source):
                Path(f"{file[1]}.py").write_text(source, encoding="utf-8")
                saved.append(file[1])
            code = compile(
                "\n" * lines_before + source, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            )
            if inspect.iscoroutine(awaiting := eval(code, names)):
                asyncio.run(awaiting)
    finally:
        for module in saved:
            sys.modules.pop(module, None)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def pages():
    """Those that run another tool are slow."""
    for page in filter(snippets, [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]):
        tool = re.search("from bestk_(inspect|sklearn) ", page.read_text(encoding="utf-8"))
        yield pytest.param(page, id=page.name, marks=[pytest.mark.slow] if tool else [])


@pytest.mark.parametrize("page", list(pages()))
def test_the_snippets_of_a_page_run(page):
    run_snippets(page)


def test_a_broken_snippet_fails_at_its_line_in_the_page(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nimport asyncio\n```\n- A list.\n  ```python\n  await asyncio.sleep(0)\n"
        "  1 / 0\n  ```\n"
    )
    with pytest.raises(ZeroDivisionError) as caught:
        run_snippets(page)
    assert caught.traceback[-1].lineno + 1 == 7
