import shlex
import sys

import pytest

import bestk_framework
from bestk_framework.plugin import Journal
from bestk_replay import Replay

KEYS = "item,key,token,rating\n" + "a,major,x,5\nb,major,x,1\nb,minor,x,5\n" * 30
SCORED = """
from bestk_framework import Duels, current_draw

async def good(case=None):
    return float(current_draw().seed % 5 > 0)

async def poor(case=None):
    return 0.0

arms = {"good": good, "poor": poor}
duels = Duels("a b".split(), lambda first, second: float(first < second))
"""
PLUGIN = """
import click
from bestk_framework import hookimpl
from bestk_framework.plugin import BackendSpec

def create(rater_key, pin):
    def fail():
        raise OSError(f"refused /{rater_key}/{pin}")
    return {"a": fail, "b": fail}

@hookimpl
def bestk_backends():
    params = [click.Option(["--rater-key"]), click.Option(["--pin"], hide_input=True)]
    return [BackendSpec(name="own", help="", create=create, params=params)]
"""


@pytest.mark.parametrize(
    "words",
    [
        "gaussian --means=-1,0.5,0 -k 1 --minimize --sigma 0.7 --seed 4 --delta 0.01 --drift",
        "gaussian --means 1,0 -k 1 --use partition=paper --epsilon 0.1 --parallel-simulation",
        "replay 'my ratings.csv' -k 2 --no-resample --where 'item=*a*' --scale=-1:9 --budget 99",
        "replay keys.csv -k 1 --no-resample --where key=major --where 'token=*'",
        "command --arm 'key=echo 1' --arm 'b=echo 0 | sort --key=1,1n' --shell -k 1 --budget 4"
        " --concurrency 1",
        "gaussian --means 2,1,0 --versus 1 --epsilon 0.2",
        "gaussian --means 2,1,0 -k 3 --order --budget 50",
        "python scored:arms -k 1 --cases 'my cases' --scale 0:1 --failure-score 0 --retries 0"
        " --seed 1"
        " --generalize --approximate --concurrency 1",
        "python scored:arms -k 1 --by wins --drift --trust-repeats --concurrency 1",
        "python scored:arms -k 1 --paired --budget 30 --concurrency 1",
        "python scored:duels -k 1 --concurrency 1",
        """command --arm "it's=echo \\$BESTK_SLOT" --arm 'b=echo 1' --shell -k 1 --budget 6"""
        " --concurrency 1 --timeout 60",
    ],
)
def test_the_command_on_the_page_repeats_the_run(report, root, tmp_path, monkeypatch, words):
    (tmp_path / "my ratings.csv").write_bytes((root / "examples" / "ratings.csv").read_bytes())
    (tmp_path / "keys.csv").write_text(KEYS)
    (tmp_path / "my cases").write_text("".join(f"{case}\n" for case in range(40)))
    (tmp_path / "scored.py").write_text(SCORED)
    monkeypatch.delitem(sys.modules, "scored", raising=False)
    result, page = report(*shlex.split(words))
    assert "REDACTED" not in page.text
    again, second = report(*shlex.split(page.command.replace("\\\n", ""))[2:])
    assert (again, second.command) == (result, page.command)


@pytest.mark.parametrize("more", [{"k": 1}, {"versus": "b", "cases": ["x", "y", "z"]}])
def test_the_call_on_the_page_repeats_a_run_from_python(coins, tmp_path, read, more):
    options = {"scale": "0:1", "seed": 5, "epsilon": 0.1, "concurrency": 1, **more}
    result = bestk_framework.select_sync(
        coins(0.8, 0.4), report=tmp_path / "report.html", **options
    )
    assert eval(read().command, vars(bestk_framework) | more | {"arms": coins(0.8, 0.4)}) == result


def test_the_command_on_the_page_repeats_an_analysis(bestk, read, tmp_path):
    (tmp_path / "keys.csv").write_text(KEYS)
    words = ("analyze", "keys.csv", "--versus", "b", "--where", "key=major")
    result = bestk(*words, "--json", "--report", "report.html").json
    assert "How the run went" not in read().text
    assert bestk(*shlex.split(read().command)[1:], "--json").json == result


def test_the_command_of_a_resumed_run_declares_no_assumed_scale(bestk, read, root):
    ratings = root / "examples" / "ratings.csv"
    bestk("run", "replay", ratings, "-k", 1, "--no-resample", "--budget", 50, "--journal", "run.db")
    bestk("resume", "run.db", "--budget", 99, "--report", "report.html")
    assert "--budget 99" in read().command
    assert "--scale" not in read().command


def test_the_call_declares_no_scale_that_was_only_assumed(root, tmp_path, read):
    arms = Replay(root / "examples" / "ratings.csv", resample=False)
    result = bestk_framework.select_sync(arms, 1, report=tmp_path / "report.html")
    assert result.guarantee == "approximate"
    assert eval(read().command, vars(bestk_framework) | {"arms": arms}) == result


def test_secret_options_appear_nowhere_on_the_page(report, tmp_path):
    (tmp_path / "own.py").write_text(PLUGIN)
    secrets = ("--rater-key", "sesame", "--pin", "zq4711")
    _, page = report("own", "--plugin", "own.py", *secrets, "-k", 1, "--retries", 0)
    assert "refused /REDACTED/REDACTED" in page.text
    assert page.command.startswith("bestk run own --plugin own.py -k 1")
    assert "sesame" not in page.source
    assert "zq4711" not in page.source


def test_a_key_inside_a_command_is_hidden(report):
    arms = ("--arm", "a=env API_KEY=sesame echo 1", "--arm", "b=echo 0")
    _, page = report("command", *arms, "-k", 1, "--budget", 2)
    assert "sesame" not in page.source
    assert "Keys and passwords are left out" in page.text


def test_a_report_runs_no_plugin_that_a_journal_names(bestk, read, tmp_path):
    bestk("run", "gaussian", "--means", "1,0", "-k", 1, "--journal", "run.db")
    (tmp_path / "own.py").write_text("open('ran', 'w')")
    with Journal("run.db") as journal:
        changes = {"backend": "own", "plugins": [str(tmp_path / "own.py")]}
        journal.put("recipe", journal.get("recipe") | changes)
    assert bestk("report", "run.db", "-o", "report.html").code == 0
    assert "Samples from own" in read().text
    assert not (tmp_path / "ran").exists()
