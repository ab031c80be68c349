"""Several files, folders, pipes and other people's formats, for every command that reads."""

import json
import os
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

from bestk_framework import InputError, select_sync
from bestk_reading import Reading, read_ratings
from bestk_reading.logs import parsing, plain

TOOLS = Path(__file__).parents[1] / "formats" / "files"
PLUGIN = """
from bestk_framework import hookimpl
from bestk_framework.plugin import Format, Metric, Score

def read(path):
    for line in path.read_text().splitlines()[1:]:
        name, time = line.split()
        yield Score(name, float(time), metric=Metric("lap", minimize=True))

@hookimpl
def bestk_formats():
    return [Format(name="laps", help="", recognises=lambda _, head: head[:4] == "LAPS", read=read)]
"""


def means(source, **options):
    ratings = read_ratings(source, Reading(**options))
    return dict(zip(ratings.names, ratings.means.tolist(), strict=True))


@pytest.fixture
def folder(tmp_path):
    def fill(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path

    return fill


def test_tables_are_joined_by_their_columns_names(folder):
    path = folder({"a.csv": "item,score\nx,1\ny,2", "b.csv": "score;item\n3;x", "notes.md": "#"})
    assert means(path) == {"x": 2, "y": 2} == means([path / "a.csv", path, path / "b.csv"])


def test_where_no_column_names_the_items_the_files_do(folder):
    table = "prompt,question,score\nhi,1,{}\nho,2,1"
    path = folder({"ash/out.csv": table.format(0), "birch/out.csv": table.format(1)})
    assert means(path) == {"ash": 0.5, "birch": 1}


def test_a_column_that_may_name_the_items_as_well_as_the_files_is_asked_about(folder):
    path = folder({"ann.csv": "wine,score\nred,1", "bob.csv": "wine,score\nred,3"})
    with pytest.raises(InputError, match='"file" and "wine"'):
        means(path)
    assert means(path, item="wine", rater="file") == {"red": 2}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x.md": "#"}, "no tables or logs"),
        ({"a.csv": "item,score\nx,1", "b.csv": "city,size\nx,1"}, "none of the columns"),
        ({"t.json": '{"results": [{"command": "x",\n"times": [1,'}, "t.json .* line 2 is not"),
        ({"cut.eval": "PK\3\4"}, "cut.eval looks like a file of inspect"),
    ],
)
def test_a_folder_that_cannot_be_read_says_why(folder, files, message):
    with pytest.raises(InputError, match=message):
        means(folder(files))


def test_two_tools_files_are_not_mixed():
    with pytest.raises(InputError, match="different tools"):
        means([TOOLS / "gbench.json", TOOLS / "hyperfine.json"])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_log_may_come_through_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    data = (TOOLS / "hyperfine.json").read_bytes()
    threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
    assert means(pipe) == means(TOOLS / "hyperfine.json")


@pytest.mark.parametrize("command", [["analyze"], ["run", "replay"]])
def test_a_plugin_adds_a_format_and_its_direction(bestk, folder, command):
    path = folder({"laps.py": PLUGIN, "race.txt": "LAPS\n" + "hare 1\ntortoise 9\n" * 9})
    outcome = bestk(*command, path / "race.txt", "-k", 1, "--json", "--plugin", path / "laps.py")
    assert outcome.json["selected"] == ["hare"]
    assert means(path / "race.txt", plugins=[path / "laps.py"]) == {"hare": 1, "tortoise": 9}


def test_known_scores_come_from_a_log_by_content_with_the_options_after_its_path():
    cases = [f"What is {n}+{n}?" for n in (4, 3, 2, 1)]
    arms = {"new": lambda case: 0}
    options = {"cases": cases, "k": 1, "scale": "0:1"}
    with pytest.raises(InputError, match="inspect-json#metric=match'"):
        select_sync(arms, known=TOOLS / "inspect-json", **options)
    result = select_sync(arms, known=f"{TOOLS / 'inspect-json'}#metric=match", **options)
    assert result.selected == ["mockllm/birch"]
    assert result.samples <= len(cases) < result.samples_known


@pytest.mark.parametrize("block", [1, 2, 7, 64])
def test_json_is_the_same_wherever_its_blocks_end(tmp_path, monkeypatch, block):
    monkeypatch.setattr(parsing, "_BLOCK", block)
    rows = [1.5e-30, 'a\\"é' * 30, {"b": [None, True]}, -12345678, float("inf")] * 9
    (path := tmp_path / "x.json").write_text(json.dumps({"skip": rows, "rows": rows}, indent=1))
    assert list(parsing.records(path, "rows.*")) == rows


@pytest.mark.parametrize("keys", [{"doc_id": 1, "doc": 0, "resps": 0}, {"model": "ash"}])
def test_a_large_log_is_not_held_in_memory(tmp_path, monkeypatch, keys):
    monkeypatch.setattr(plain, "_LARGE", 1_000_000)
    lines = (
        json.dumps(keys | {"filter": "x", "text": f"{n:x>30000}", "score": n % 2})
        for n in range(200)
    )
    (path := tmp_path / "ash.jsonl").write_text("\n".join(lines))
    means(TOOLS / "hyperfine.json")  # Imports are not to count.
    tracemalloc.start()
    try:
        assert means(path, metric="score") == {"ash": 0.5}
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_parquet_is_read_like_any_table_less_its_lists(tmp_path):
    pytest.importorskip("pyarrow")
    scores = [{"acc": 0.5}, {"acc": None}, {"acc": 1.0}]
    frame = pd.DataFrame({"model": ['a,"b', "c", "c"], "metrics": scores, "turns": [[1], [], [2]]})
    frame.astype({"model": "category"}).to_parquet(tmp_path / "x.parquet")
    assert means(tmp_path / "x.parquet") == {'a,"b': 0.5, "c": 1}


def test_parquet_without_pyarrow_names_the_extra(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match="extra `parquet`"):
        means(folder({"x.parquet": "PAR1\x15"}))


@pytest.mark.slow
def test_the_benchmark_of_large_logs_runs(root):
    command = [sys.executable, root / "examples" / "benchmarks" / "large_logs.py", "0.2"]
    assert "| Plain JSON Lines, 5 KB a row | 40 |" in subprocess.check_output(command, text=True)
