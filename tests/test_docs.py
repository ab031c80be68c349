"""Every snippet in the README and the docs runs, as a reader would paste it.

The `python` and `console` blocks of one page run in order. They share their names and a folder,
which holds a copy of `examples`. A block whose first line is a comment such as `# coins.py` is
saved under that name too. A command must exit with 0, or with what its line says: `# exits 3`. An
`sh` block needs the reader's own files or hosts, so only its options are checked.
"""

import ast
import asyncio
import inspect
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FENCE = re.compile(r"^( *)```(\w+)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
#: tests/examples runs the scripts of the benchmarks, with small sizes.
PAGES = [
    ROOT / "README.md",
    *sorted(set(ROOT.glob("docs/**/*.md")) - set(ROOT.glob("docs/benchmarks/*"))),
]


def snippets(page):
    """Each with its language and the number of lines before it."""
    text = page.read_text(encoding="utf-8")
    return [
        (found[2], text.count("\n", 0, found.start(3)), textwrap.dedent(found[3]))
        for found in FENCE.finditer(text)
    ]


def commands(source):
    return filter(str.strip, source.replace("\\\n", " ").splitlines())


def run_command(line):
    expected = re.search(r"# exits (\d+)$", line)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    serves = line.startswith("bestk run raters")
    command = f"exec {line} --port 0" if serves else line
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, shell=True, env=os.environ | {"PATH": path}, **pipes) as process:
        output = ""
        for said in process.stdout:
            output += said
            if serves and "http://" in said:
                process.send_signal(signal.SIGTERM)
                process.communicate()
                return
    assert process.returncode == int(expected[1] if expected else 0), f"{line}\n{output}"


def run_snippets(page):
    names, modules = {"__name__": "__main__"}, set(sys.modules)
    try:
        for language, lines_before, source in snippets(page):
            if file := re.match(r"# (\w+\.(?:py|toml))\n", source):
                Path(file[1]).write_text(source, encoding="utf-8")
            if language == "console":
                for line in commands(source):
                    run_command(line)
            elif language == "python":
                flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
                code = compile("\n" * lines_before + source, page, "exec", flags)
                if inspect.iscoroutine(awaiting := eval(code, names)):
                    asyncio.run(awaiting)
    finally:
        for name in sys.modules.keys() - modules:
            if name == "examples" or os.getcwd() in (
                getattr(sys.modules[name], "__file__", "") or ""
            ):
                del sys.modules[name]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", list(filter(snippets, PAGES)), ids=lambda page: page.relative_to(ROOT).as_posix()
)
def test_the_snippets_of_a_page_run(page, folder):
    run_snippets(page)


def test_the_commands_that_cannot_be_run_have_real_options(bestk):
    blocks = [source for page in PAGES for kind, _, source in snippets(page) if kind == "sh"]
    lines = [line for source in blocks for line in commands(source) if line.startswith("bestk ")]
    assert lines
    for line in lines:
        words = re.sub(r"'[^']*'|\"[^\"]*\"", "TEXT", line).split()
        depth = 3 if words[1] in ("run", "score", "plan", "compare") else 2
        offered = re.findall(r"--[\w-]+", bestk(*words[1:depth], "--help").out)
        assert {word for word in words if word.startswith("--")} <= set(offered), line


@pytest.mark.parametrize(
    ("block", "error"),
    [("python\n  1 / 0", ZeroDivisionError), ("console\n  false", AssertionError)],
)
def test_a_broken_snippet_fails(tmp_path, block, error):
    page = tmp_path / "page.md"
    page.write_text(
        f"```python\nawait __import__('asyncio').sleep(0)\n```\n- A list.\n  ```{block}\n  ```\n"
    )
    with pytest.raises(error):
        run_snippets(page)
