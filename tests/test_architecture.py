import ast
import importlib
import re
import tomllib

import click
import pytest

from bestk_framework.cli import run_options
from bestk_framework.extension.hooks import Hooks
from bestk_framework.plugin import Registry

PUBLIC = [f"bestk_framework{part}" for part in ("", ".plugin", ".cli", ".complexity", ".testing")]
LIBRARIES = ["bestk_dask", "bestk_reading"]


def imports(folder):
    """Each import of a bestk module below the folder: the file, the module and the names."""
    for file in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found = [(alias.name, []) for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found = [(node.module, [alias.name for alias in node.names])]
            else:
                continue
            yield from ((file, *pair) for pair in found if pair[0].startswith("bestk_"))


def test_the_core_imports_no_plugin(root):
    modules = {module.partition(".")[0] for _, module, _ in imports(root / "bestk_framework")}
    assert modules <= {"bestk_framework"}


def test_plugins_import_only_public_names_and_the_libraries(root):
    for plugin in (root / "plugins").glob("bestk_*"):
        for file, module, names in imports(plugin):
            if (plugin.name, module, names) == ("bestk_replay", "bestk_analyze", ["analyze"]):
                continue  # A released name.
            if module.partition(".")[0] not in (*LIBRARIES, plugin.name):
                assert module in PUBLIC, f"{file} imports {module}"
                assert set(names) <= set(importlib.import_module(module).__all__), file


def test_every_plugin_is_in_the_wheel_and_loads(root):
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    packages = {f"plugins/{folder.name}" for folder in (root / "plugins").glob("bestk_*")}
    listed = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert set(listed) == packages | {"bestk_framework"}
    registry = Registry()
    assert registry.problems == []
    origins = {entry.origin for entry in registry.entries}
    assert set(project["project"]["entry-points"]["bestk"].values()) <= origins


@pytest.fixture(scope="module")
def manual(root):
    return "\n".join(page.read_text(encoding="utf-8") for page in (root / "docs").rglob("*.md"))


def test_every_hook_is_documented_and_every_public_module_is_in_the_api(manual):
    hooks = [name for name in vars(Hooks) if name.startswith("bestk_")]
    wanted = [*hooks, *(f"automodule:: {module}\n" for module in PUBLIC)]
    assert [words for words in wanted if words not in manual] == []


def test_every_option_is_documented(manual):
    params = [p for entry in Registry().entries for p in getattr(entry.item, "params", ())]
    flags = {p.opts[-1] for p in [*run_options(), *params] if isinstance(p, click.Option)}
    assert sorted(flag for flag in flags if flag not in manual) == []


def test_every_link_in_the_docs_leads_somewhere(root):
    for page in [root / "README.md", *(root / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#\s]+)[^)]*\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
