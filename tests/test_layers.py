"""The shape that docs/extending/architecture.md describes."""

import ast
import graphlib
import re

import pytest

#: Each may import only from those before it.
LAYERS = [
    "model",
    "stats",
    "questions",
    "results",
    "paper",
    "storage",
    "sampling",
    "extension",
    "engine",
]
CORE_TABLES = "meta|samples|answers|failures|asked|events|rows"


@pytest.fixture(scope="module")
def sources(root):
    """The syntax tree of every module of the core and the plugins, by its path."""
    files = [*(root / "bestk_framework").rglob("*.py"), *(root / "plugins").rglob("*.py")]
    return {file.relative_to(root): ast.parse(file.read_text("utf-8")) for file in files}


@pytest.fixture(scope="module")
def core_imports(sources):
    """What each module of the core imports from it: for types alone and inside functions too."""
    graph = {}
    for path, tree in sources.items():
        if path.parts[0] == "bestk_framework":
            module = path.with_suffix("").parts[1:]
            nodes = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
            assert not any((node.module or "").startswith("bestk_") for node in nodes), path
            graph[module] = {
                (*module[: -node.level], *name.split("."))
                for node in nodes
                if node.level
                for name in ([node.module] if node.module else [a.name for a in node.names])
            }
    return graph


def test_imports_point_one_way(core_imports):
    def height(module):
        return LAYERS.index(module[0]) if module[0] in LAYERS else len(LAYERS)

    upwards = [
        (module, target)
        for module, targets in core_imports.items()
        for target in targets
        if height(target) > height(module)
    ]
    assert upwards == []


def test_no_modules_form_a_cycle(core_imports):
    assert len(list(graphlib.TopologicalSorter(core_imports).static_order())) >= len(core_imports)


def test_only_public_modules_stand_outside_the_layers(core_imports):
    outside = {module[0] for module in core_imports} - set(LAYERS)
    assert outside == {"__init__", "__main__", "cli", "complexity", "plugin", "released", "testing"}


def test_only_storage_has_sql_on_the_journals_tables(sources):
    statement = re.compile(rf"\b(FROM|INTO|UPDATE|JOIN|TABLE)\s+({CORE_TABLES})\b")
    having = {
        path.parent.as_posix()
        for path, tree in sources.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and statement.search(str(node.value))
    }
    assert having == {"bestk_framework/storage"}
