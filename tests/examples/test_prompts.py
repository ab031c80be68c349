import itertools
import runpy
import sys
import threading
import time

import pytest

from bestk_framework import RetryAfter
from bestk_framework.plugin import Journal


@pytest.fixture
def endpoint(root):
    mock = runpy.run_path(str(root / "examples" / "mock_endpoint.py"))
    with mock["Server"](("127.0.0.1", 0), mock["Handler"]) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(root, bestk, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("OPENAI_BASE_URL", "OPENAI_MODEL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    target = f"{root / 'examples' / 'prompts.py'}:arms"
    yield lambda *options: bestk("run", "python", target, "-k", 2, *options)
    for module in "prompts", "chat":
        sys.modules.pop(module, None)


@pytest.fixture
def named_endpoint(run, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{endpoint.server_port}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "any")


@pytest.fixture
def result_of(root, endpoint, named_endpoint):
    endpoint.turns = itertools.repeat(0)  # It never asks for a wait.
    sys.path.insert(0, str(root / "examples"))
    return lambda script: runpy.run_path(root / "examples" / script, run_name="__main__")["result"]


def test_the_best_prompt_on_a_test_set_is_found_for_a_part_of_its_cost(result_of):
    result = result_of("prompts.py")
    assert (result.status, result.selected) == ("certified", ["steps-and-check"])
    assert (result.scope, result.guarantee) == ("cases", "proven")
    assert result.samples < result.calls_in_full / 2
    assert 0 < result.cost < result.cost_in_full


def test_a_judge_who_likes_the_first_reply_still_finds_the_best_prompt(result_of):
    result = result_of("judge.py")
    assert result.cost > 0
    assert (result.status, result.selected) == ("certified", ["steps-and-check"])


def test_the_best_prompts_are_found_through_429s_and_500s(run, named_endpoint):
    result = run(
        "--scale", "0:1", "--paired", "--epsilon", 0.05, "--journal", "run.db", "--json"
    ).json
    assert result["status"] == "certified"
    assert set(result["selected"]) == {"steps", "steps-and-check"}
    with Journal("run.db") as journal:
        causes = {e.fields["cause"] for e in journal.events() if e.name == "sample_failed"}
    assert causes == {
        'RetryAfter: HTTP 429: {"error": {"message": "Rate limit reached"}} (asked to wait 1 s)',
        'OSError: HTTP 500: {"error": {"message": "Internal error"}}',
    }


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "Retry-After": "1"}, 0.25),
        ({"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, 4102444800 - time.time()),
        ({"retry-after-ms": "soon", "Retry-After": "later"}, -1),
    ],
    ids=["milliseconds", "date", "nonsense"],
)
def test_a_wait_is_read_from_either_header(root, endpoint, named_endpoint, headers, seconds):
    endpoint.turns, endpoint.wait = itertools.repeat(10), headers
    with pytest.raises((RetryAfter, OSError), match="Rate limit reached") as caught:
        runpy.run_path(root / "examples" / "chat.py")["complete"]("prompt", "1 times 2")
    assert getattr(caught.value, "seconds", -1) == pytest.approx(seconds, rel=1e-4)


def test_a_call_costs_what_its_tokens_do(root, endpoint, named_endpoint, monkeypatch):
    endpoint.turns = itertools.repeat(0)
    monkeypatch.setenv("INPUT_PRICE", "2")
    monkeypatch.setenv("OUTPUT_PRICE", "10")
    reply = runpy.run_path(root / "examples" / "chat.py")["complete"]("prompt", "1 times 2")
    assert reply.cost == (4 * 2 + 3 * 10) / 1e6


def test_no_endpoint_is_called_unless_one_is_named(run):
    outcome = run()
    assert outcome.code == 2
    assert "Set OPENAI_BASE_URL" in outcome.err
