import csv
import re
import sys

import pytest
from markdown_it import MarkdownIt

from bestk_framework import InputError, select_sync

AWKWARD = "@all | <b>x</b> `y` [z](http://a.b) $1$ \\"
RUN = ["run", "gaussian", "--means", "1,0.2,-1", "--versus", "1", "--journal", "j"]


def test_markdown_has_the_verdict_the_interval_the_cost_and_cases_that_got_worse(tmp_path):
    cases = [f"{AWKWARD}\n# {i}" for i in range(200)]
    arms = {"main": lambda case: 1.0, AWKWARD: lambda case: float(case[-1] in "02468")}
    options = {"scale": "0:1", "versus": "main", "margin": 0.1, "cost": 0.5}
    result = select_sync(arms, cases=cases, markdown=tmp_path / "gate.md", **options)
    page = MarkdownIt().enable("table").render((tmp_path / "gate.md").read_text())
    shown = "<code>@all | &lt;b&gt;x&lt;/b&gt; `y` [z](http://a.b) $1$ \\"
    assert f"<h3>{shown}</code> is more than 0.1 worse than <code>main</code></h3>" in page
    assert f"{result.arms[1].difference_upper:+#.4g}" in page
    assert f"and cost {result.cost:g}" in page
    listed = re.findall(rf"<td>(\d+)</td>\n<td>{re.escape(shown)}\\n# (\d+)</code>", page)
    assert [(int(number) - int(case), int(case) % 2) for number, case in listed] == [(1, 1)] * 5
    assert not re.search("@|<b>|<a ", re.sub("<code>.*?</code>", "", page))


def test_the_table_as_csv_has_the_intervals_on_the_means(bestk, tmp_path):
    result = bestk(*RUN, "--json", "--report", "t.csv").json
    rows = list(csv.DictReader((tmp_path / "t.csv").open(encoding="utf-8-sig")))
    assert [row["state"] for row in rows] == ["accepted", "reference", "rejected"]
    for key in "mean", "lower", "upper", "difference_lower":
        assert [float(row[key]) for row in rows] == [arm[key] for arm in result["arms"]]


def test_names_stay_text_in_csv_and_latex(tmp_path):
    arms = {"=1+1": lambda case: 1, r"\input{x}_5%": lambda case: 0}
    for name in "t.csv", "t.tex":
        select_sync(arms, 1, cases=range(30), scale="0:1", report=tmp_path / name)
    assert "\n'=1+1," in (tmp_path / "t.csv").read_text()
    assert r"\textbackslash{}input\{x\}\_5\% & $0.0" in (tmp_path / "t.tex").read_text()


def test_a_files_ending_says_what_is_written(bestk, tmp_path):
    bestk(*RUN)
    starts = {"f.pdf": b"%PDF", "f.svg": b"<?xml", "f.txt": b"We used bestk", "f": b"<!doctype"}
    assert bestk("report", "j", *(f"--output={name}" for name in starts)).code == 0
    for name, start in starts.items():
        assert (tmp_path / name).read_bytes().startswith(start)
    assert "cannot be a .docx" in bestk("report", "j", "-o", "f.docx").err


def test_a_figure_without_matplotlib_is_refused_before_any_call(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match=r"\.\[plot\]"):
        select_sync({"a": pytest.fail, "b": pytest.fail}, 1, report=tmp_path / "f.pdf")


def test_the_cheapest_is_plotted_against_the_prices(report):
    prices = ["--cost", "0=1", "--cost", "1=10", "--cost", "2=100"]
    _, page = report("gaussian", "--means", "0,1,1.1", "--cheapest", "--margin", 0.5, *prices)
    assert "Score against price" in page.text
    assert re.search(r'class="point in" d="M50\.0 ', page.source)
    assert "--margin 0.5 --cheapest" in page.command


def test_the_command_to_repeat_a_run_names_its_journal(bestk, read):
    bestk(*RUN)
    bestk("report", "j", "-o", "report.html")
    assert "--journal j" in read().command


def test_latex_says_only_what_its_table_shows(tmp_path):
    arms = {"--fast": lambda case: case % 2, "slow": lambda case: 1 - case % 2}
    usual = {"cases": range(10), "scale": "0:1", "margin": 0, "report": tmp_path / "t.tex"}
    select_sync(arms, cheapest=True, cost={"--fast": 2, "slow": 0.25}, **usual)
    assert "\n-{}-fast & $0.500$ & exact & 10 & 2 \\\\" in usual["report"].read_text()
    select_sync(arms, versus="slow", budget=4, **usual)
    assert "bold" not in usual["report"].read_text()


@pytest.mark.parametrize(("options", "side"), [([], -1), (["--minimize"], 1)])
def test_an_undecided_gate_marks_the_margin_and_claims_no_tolerance(report, options, side):
    gate = ["--versus", "0", "--margin", 0.5, "--budget", 40, *options]
    _, page = report("gaussian", "--means", "0,0", *gate)
    line = float(re.search(r'class="zero" style="left:([\d.]+)%', page.source)[1])
    zero = float(re.search(r'<span style="left:([\d.]+)%">0(\.0)?<', page.source)[1])
    assert side * (line - zero) > 0
    assert "Confidence none nothing is guaranteed Tolerance none" in page.text
