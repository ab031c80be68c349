"""With Inspect's mock models, which are given their token counts: it would download a tokenizer."""

import json
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import anyio
import pytest
import rich

from bestk_framework import BackendError, InputError, SampleError, select, select_sync
from bestk_inspect import InspectTask

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def ai(tmp_path, monkeypatch):
    """Inspect's names. It takes seconds to import, which the quick tests should not pay."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    pytest.importorskip("inspect_ai")
    import inspect_ai.dataset
    import inspect_ai.log
    import inspect_ai.model
    import inspect_ai.scorer
    import inspect_ai.solver

    return inspect_ai


@pytest.fixture
def mock(ai):
    """Makes a model that answers question i with `await reply(i)`. `mock.asked` counts calls."""

    def make(name, reply):
        async def output(messages, *_):
            question = int(messages[-1].text)
            make.asked[name, question] += 1
            text = reply(question)
            answer = ai.model.ModelOutput.from_content(
                name, text if isinstance(text, str) else await text
            )
            answer.usage = ai.model.ModelUsage(input_tokens=1000, total_tokens=1000)
            return answer

        return ai.model.get_model(f"mockllm/{name}", custom_outputs=output)

    make.asked = Counter()
    return make


@pytest.fixture
def quiz(ai):
    def make(size=60, **options):
        samples = [ai.dataset.Sample(str(i), target="yes", id=f"q[{i}]*") for i in range(size)]
        return ai.Task(**{"dataset": samples, "scorer": ai.scorer.includes()} | options)

    return make


@pytest.fixture
def scored_by(ai):
    """Makes a scorer from a function of the model's answer."""

    def make(value_of, metrics=None):
        @ai.scorer.scorer(metrics=metrics or [ai.scorer.mean()])
        def custom():
            async def score(state, target):
                return ai.scorer.Score(value=value_of(state.output.completion))

            return score

        return custom()

    return make


@pytest.fixture
def pair(mock):
    return [mock("good", lambda i: "yes"), mock("poor", lambda i: "no" if i % 4 else "yes")]


@pytest.fixture
def logs(ai):
    return lambda: [ai.log.read_eval_log(file) for file in sorted(Path("logs").glob("*.eval"))]


def race(task, models, inspect=(), **options):
    return select_sync(InspectTask(task, models, **dict(inspect)), **{"k": 1, "seed": 0} | options)


def test_the_better_model_is_proven_early_and_each_has_an_ordinary_log(quiz, pair, mock, logs):
    result = race(quiz(), pair)
    assert (result.selected, result.status) == (["mockllm/good"], "certified")
    assert (result.guarantee, result.cases, result.cost) == ("proven", 60, None)
    assert result.samples == mock.asked.total() == len(mock.asked) < 60
    by_model = {log.eval.model: log for log in logs()}
    assert len(logs()) == 2
    for arm in result.arms:
        log = by_model[arm.name]
        assert (log.status, len(log.samples)) == ("success", arm.samples)
        assert log.results.scores[0].metrics["accuracy"].value == pytest.approx(arm.mean)
        assert all(sample.id == f"q[{sample.input}]*" for sample in log.samples)


def test_a_slow_sample_does_not_hold_up_the_others_of_its_model(quiz, mock):
    """Inspect asks its source for more only once nothing is running."""
    seen = []

    async def reply(question):
        seen.append(question)
        with anyio.fail_after(20):
            while question == seen[0] and len(seen) < 2:
                await anyio.sleep(0.01)
        return "yes"

    async def late(question):
        while not seen:
            await anyio.sleep(0.01)
        return "no"

    models = [mock("other", late), mock("slow", reply), mock("third", late)]
    assert race(quiz(2), models, concurrency=3, retries=0).status == "certified"


@pytest.mark.parametrize(("reducer", "mean"), [(None, 1 / 3), ("max", 1), ("at_least_2", 0)])
def test_a_call_is_all_epochs_of_a_sample_combined_as_the_task_says(
    ai, quiz, mock, logs, reducer, mean
):
    once = mock("once", lambda i: "yes" if mock.asked["once", i] == 1 else "no")
    result = race(quiz(4, epochs=ai.Epochs(3, reducer)), [once, mock("never", lambda i: "no")])
    assert result.arms[0].mean == pytest.approx(mean)
    assert set(mock.asked.values()) == {3}
    assert result.samples == len(mock.asked)
    [log] = [log for log in logs() if log.eval.model == "mockllm/once"]
    assert log.results.scores[0].metrics["accuracy"].value == pytest.approx(mean)


def test_of_several_reducers_one_must_be_named(ai, quiz, pair):
    task = quiz(2, epochs=ai.Epochs(2, ["mean", "pass_at_2"]))
    with pytest.raises(InputError, match="--epochs-reducer mean or pass_at_2"):
        race(task, pair)
    result = race(task, pair, {"epochs_reducer": "pass_at_2"})
    assert result.facts["Score"] == "includes, the pass_at_2 of 2 epochs"


def failing(times, mock):
    def reply(question):
        if question == 1 and mock.asked["shaky", 1] <= times:
            raise RuntimeError("the server is down")
        return "yes"

    return [mock("shaky", reply), mock("poor", lambda i: "yes" if i == 0 else "no")]


def test_a_sample_with_an_error_is_retried(quiz, mock, logs):
    result = race(quiz(3), failing(2, mock))
    assert (result.status, result.arms[0].mean) == ("certified", 1)
    assert mock.asked["shaky", 1] == 3
    assert 'Inspect ran 1 of the samples of "mockllm/shaky" again' in " ".join(result.warnings)
    assert not any(sample.error for log in logs() for sample in log.samples)


def test_a_sample_that_keeps_failing_ends_the_run_and_is_tried_afresh_on_resuming(quiz, mock):
    options = {"retries": 1, "journal": "run.bestk", "concurrency": 1}
    result = race(quiz(3), failing(2, mock), **options)
    assert result.status == "failed"
    assert "sample q[1]*: RuntimeError('the server is down')" in result.error
    assert mock.asked["shaky", 1] == 2
    assert race(quiz(3), failing(2, mock), **options).selected == ["mockllm/shaky"]


def test_a_failure_score_stands_in_for_a_sample_with_a_failed_epoch(quiz, mock):
    result = race(quiz(2, epochs=2), failing(1, mock), retries=0, failure_score=0.5)
    assert (result.status, result.arms[0].samples, result.arms[0].mean) == ("certified", 2, 0.75)


def test_an_unscored_sample_is_a_failure_and_not_a_zero(quiz, pair, scored_by):
    result = race(quiz(2, scorer=scored_by(lambda text: float("nan"))), pair, retries=0)
    assert result.status == "failed"
    assert "unscored" in result.error


@pytest.mark.parametrize("value", ["excellent", [1, 0]])
def test_a_score_that_is_no_number_ends_the_run_whatever_the_failure_score(
    quiz, pair, scored_by, value
):
    with pytest.raises(BackendError, match="which is no number"):
        race(quiz(scorer=scored_by(lambda text: value)), pair, failure_score=0)


def test_a_task_that_inspect_cannot_run_is_an_error_and_not_a_score(quiz, pair):
    with pytest.raises(BackendError, match="Inspect"):
        race(quiz(cost_limit=1), pair, failure_score=0)  # No model has a price.


def test_one_models_task_ending_early_ends_the_run(ai, quiz, pair, monkeypatch):
    from bestk_inspect.evaluation import ModelArm

    idle = ModelArm._idle

    async def broken(arm):
        if arm.name == "mockllm/poor":
            raise OSError("the disk is full")
        return await idle(arm)

    monkeypatch.setattr(ModelArm, "_idle", broken)
    with pytest.raises(BackendError, match=r"mockllm/poor: .*the disk is full"):
        race(quiz(), pair, failure_score=0)


def test_a_score_with_no_known_range_is_approximate_until_a_scale_is_given(quiz, pair, scored_by):
    task = quiz(8, scorer=scored_by(len))
    assert race(task, pair).guarantee == "approximate"
    assert race(task, pair, scale="0:5").guarantee == "proven"


def test_an_accuracy_outside_0_to_1_is_not_clipped(ai, quiz, pair, scored_by):
    with pytest.raises(SampleError, match="declare a scale"):
        race(quiz(scorer=scored_by(len, [ai.scorer.accuracy()])), pair)


def test_a_task_whose_metric_is_no_mean_draws_a_warning(ai, quiz, pair, scored_by):
    result = race(quiz(2, scorer=scored_by(len, [ai.scorer.var()])), pair)
    assert "The task reports var" in " ".join(result.warnings)


def test_of_several_scorers_the_named_one_or_the_headline_counts(ai, quiz, pair, scored_by):
    scorers = [ai.scorer.includes(), scored_by(lambda text: text == "no")]
    with pytest.raises(InputError, match="--metric includes or custom"):
        race(quiz(4, scorer=scorers), pair)
    assert race(quiz(4, scorer=scorers), pair, {"metric": "custom"}).selected == ["mockllm/poor"]
    task = quiz(4, scorer=scorers, headline_metric="custom")
    assert race(task, pair).selected == ["mockllm/poor"]


def test_of_a_scorers_several_values_one_must_be_named(ai, quiz, pair, scored_by):
    metrics = {"right": [ai.scorer.accuracy()], "short": [ai.scorer.mean()]}
    scorer = scored_by(lambda text: {"right": text, "short": -len(text)}, metrics)
    with pytest.raises(BackendError, match=r"--metric custom\.right or custom\.short"):
        race(quiz(4, scorer=scorer), pair)
    right = race(quiz(4, scorer=scorer), pair, {"metric": "custom.right"})
    short = race(quiz(4, scorer=scorer), pair, {"metric": "short"})
    assert (right.selected, right.guarantee) == (["mockllm/good"], "proven")
    assert (short.selected, short.guarantee) == (["mockllm/poor"], "approximate")


def test_a_task_that_looks_up_its_model_when_it_is_made_gets_each_in_turn(ai, quiz, pair):
    @ai.task
    def eager():
        model = ai.model.get_model()

        @ai.solver.solver
        def ask():
            async def solve(state, generate):
                state.output = await model.generate(state.messages)
                return state

            return solve

        return quiz(2, solver=ask())

    assert [arm.mean for arm in race(eager, pair).arms] == [1, 0.5]


def test_the_callers_task_is_left_as_it_was(quiz, pair):
    task = quiz(3)
    race(task, {"mine": pair[0], "theirs": pair[1]}, {"epochs": 2})
    assert (len(task.dataset), task.model, task.epochs, task.sample_source) == (3, None, None, None)


def test_inspect_prints_nothing_and_does_not_leave_the_console_silent(quiz, pair, capsys):
    race(quiz(2), pair)
    rich.print("still here")
    assert capsys.readouterr().out == "still here\n"


def test_an_image_file_reaches_the_model(ai, quiz, root):
    images = []

    def output(messages, *_):
        images.append(messages[0].content[0].image[:22])
        answer = ai.model.ModelOutput.from_content("mock", "yes")
        answer.usage = ai.model.ModelUsage()
        return answer

    image = ai.model.ContentImage(image=str(root / "docs/images/report.png"))
    sample = ai.dataset.Sample([ai.model.ChatMessageUser(content=[image])], target="yes")
    models = [ai.model.get_model(f"mockllm/{name}", custom_outputs=output) for name in "ab"]
    assert race(quiz(dataset=[sample]), models).status == "certified"
    assert images == ["data:image/png;base64,"] * 2


def test_the_cost_is_what_inspect_works_out_from_the_tokens(ai, quiz, mock):
    models = [mock("dear", lambda i: "yes"), mock("cheap", lambda i: "no")]
    for model, price in zip(models, (30, 2), strict=True):
        cost = ai.model.ModelCost(input=price, output=0, input_cache_write=0, input_cache_read=0)
        ai.model.set_model_info(str(model), ai.model.ModelInfo(cost=cost))
    result = race(quiz(epochs=2), models)
    dear, cheap = result.arms
    assert result.cost == pytest.approx(0.06 * dear.samples + 0.004 * cheap.samples)
    prices = {"mockllm/dear": 0.04, "mockllm/cheap": 0.003}
    capped = race(quiz(), models, cost=prices, max_cost=0.1)
    assert capped.status == "budget"
    assert 0.06 < capped.cost <= 0.1


def test_resuming_runs_no_sample_again_and_a_finished_run_writes_no_log(quiz, pair, mock, logs):
    assert race(quiz(), pair, budget=6, journal="run.bestk").status == "budget"
    shuffled = quiz()
    shuffled.dataset.shuffle()
    result = race(shuffled, pair, journal="run.bestk")
    assert result.status == "certified"
    assert result.samples == mock.asked.total() == len(mock.asked)
    assert race(quiz(), pair, journal="run.bestk").samples == result.samples
    assert len(logs()) == 4


def test_a_journal_refuses_a_task_that_has_changed(quiz, pair, logs):
    race(quiz(), pair, budget=2, journal="run.bestk")
    edited = quiz()
    edited.dataset[5].target = "no"
    changes = [(edited, {}), (quiz(version=2), {}), (quiz(), {"epochs": 2})]
    for task, options in [*changes, (quiz(), {"temperature": 1})]:
        with pytest.raises(InputError, match="have changed"):
            race(task, pair, options, journal="run.bestk")
    assert len(logs()) == 2


def test_cancelling_ends_the_samples_under_way_and_closes_the_logs(quiz, pair, mock, logs):
    async def main():
        with anyio.CancelScope() as scope:

            async def hang(question):
                scope.cancel()
                await anyio.sleep_forever()

            await select(InspectTask(quiz(), [mock("stuck", hang), pair[0]]), k=1)

    anyio.run(main)
    assert [log.status for log in logs()] == ["cancelled"] * 2
    assert race(quiz(2), pair).status == "certified"


@pytest.mark.parametrize(
    ("task", "inspect", "options", "message"),
    [
        ({"scorer": None}, {}, {}, "has no scorer"),
        ({}, {"sample_id": "q*"}, {}, "cannot be given Inspect's sample_id"),
        ({}, {"temprature": 0}, {}, 'no keyword "temprature"'),
        ({}, {"limit": (1, 3)}, {}, "limit must be"),
        ({}, {"epochs_reducer": "best"}, {}, "--epochs-reducer"),
        ({}, {}, {"timeout": 5}, "time_limit=SECONDS"),
        ({}, {}, {"drift": True}, "--drift"),
    ],
)
def test_what_cannot_work_is_refused_before_any_log(quiz, pair, task, inspect, options, message):
    with pytest.raises(InputError, match=message):
        race(quiz(**task), pair, inspect, **options)
    assert not Path("logs").exists()


@pytest.fixture
def sums(root, tmp_path):
    shutil.copy(root / "examples" / "inspect_task.py", tmp_path / "sums.py")
    return "run", "inspect", "sums.py", "-k", 1, "--model", "mockllm/30", "--model", "mockllm/95"


def test_the_command_runs_a_task_file_and_resumes(bestk, sums, logs):
    begun = bestk(*sums, "-T", "largest=9", "--budget", 6, "--journal", "run.bestk", "--json")
    assert (begun.json["status"], begun.json["cases"]) == ("budget", 81)
    result = bestk("resume", "run.bestk", "--budget", 999, "--json").json
    assert (result["selected"], result["guarantee"]) == (["mockllm/95"], "proven")
    assert sum(len(log.samples) for log in logs()) == result["samples"]
    assert {(log.eval.task_file, log.eval.task_args["largest"]) for log in logs()} == {
        ("sums.py", 9)
    }


def test_the_logs_are_read_by_analyze_and_serve_as_known_scores(bestk, sums):
    """Resuming leaves two logs for each model."""
    sums = *sums, "-T", "largest=9", "--epochs", 2, "--json"
    bestk(*sums, "--budget", 6, "--journal", "run.bestk")
    raced = bestk("resume", "run.bestk", "--budget", 999, "--json").json
    read = bestk("analyze", "logs", "-k", 1, "--json").json
    means = [{arm["name"]: arm["mean"] for arm in result["arms"]} for result in (raced, read)]
    assert means[0] == pytest.approx(means[1])
    later = bestk(*sums, "--model", "mockllm/5", "--known", "logs", "--log-dir", "more").json
    assert (later["selected"], later["status"]) == (["mockllm/95"], "certified")
    assert later["samples_known"] > 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["none.py"], "no task in none.py"),
        (["sums.py@other"], "could not be loaded"),
        (["two.py"], "two.py@sums, two.py@more"),
        (["sums.py", "-T", "largest"], "NAME=VALUE"),
        (["sums.py", "-T", "largest=0"], "empty"),
        (["sums.py", "--model", "nowhere/x"], '"nowhere/x" cannot be used'),
        (["sums.py", "--model", "mockllm/1"], "Duplicate"),
    ],
)
def test_the_command_says_what_is_wrong(bestk, sums, words, message):
    more = "\n@task\ndef more():\n    return sums()\n"
    Path("two.py").write_text(Path("sums.py").read_text("utf-8") + more, "utf-8")
    outcome = bestk("run", "inspect", *words, "--model", "mockllm/1,mockllm/2", "-k", 1)
    assert outcome.code == 2
    assert message in outcome.err


def test_without_inspect_the_message_names_the_extra(bestk, sums, monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai", None)
    assert 'pip install ".[inspect]"' in bestk(*sums).err


@pytest.mark.parametrize(("presses", "status"), [(1, "success"), (2, "cancelled")])
def test_ctrl_c_keeps_the_answer_and_the_logs(bestk, sums, logs, presses, status):
    held = """
        import anyio, os
        open("started", "w").close()
        while not os.path.exists("go"):
            await anyio.sleep(0.02)
        luck ="""
    Path("sums.py").write_text(Path("sums.py").read_text().replace("\n        luck =", held))
    command = [sys.executable, "-m", "bestk_framework", *map(str, sums), "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*command, "--journal", "run.bestk"], **pipes) as process:
        try:
            while not Path("started").exists():
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            assert any("Stopping once" in line for line in process.stderr)
            if presses == 2:
                process.send_signal(signal.SIGINT)
            else:
                Path("go").touch()
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    result = json.loads(out)
    assert (process.returncode, result["status"]) == (130, "interrupted")
    assert "Traceback" not in err
    assert (result["samples"], result["calls_unfinished"]) == ((4, 0) if presses == 1 else (0, 4))
    assert [log.status for log in logs()] == [status] * 2
    Path("go").touch()
    assert bestk("resume", "run.bestk", "--json").json["selected"] == ["mockllm/95"]


def test_logs_of_samples_that_were_picked_for_being_hard_are_not_averaged(bestk, mock, quiz):
    new = mock("new", lambda question: "yes" if question >= 30 else "no")
    known = {"main": [float(question >= 10) for question in range(100)]}
    result = select_sync(InspectTask(quiz(100), [new]), k=1, known=known, seed=1)
    assert result.samples < 100
    assert "mislead" in bestk("analyze", "logs", "-k", 1).err
