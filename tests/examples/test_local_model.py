"""With a stand-in for the models, which need torch and a download."""

import importlib
import sys
from contextlib import contextmanager

import pytest


@pytest.fixture
def example(root, monkeypatch):
    """The last model knows every answer, but only if the prompt begins with "question:"."""
    monkeypatch.syspath_prepend(root / "examples")
    example = importlib.import_module("local_model")
    example.loads, example.batches, held = [], [], []
    answers = {example.PROMPTS["labelled"].format(**c): c["answer"] for c in example.questions(256)}

    @contextmanager
    def loaded(name):
        def generate(texts):
            example.batches.append(len(texts))
            step = 1 if name == example.MODELS[-1] else 2
            return [answers.get(text, "?") if len(text) % step == 0 else "?" for text in texts]

        assert not held
        held.append(name)
        example.loads.append(name)
        yield generate
        held.clear()

    monkeypatch.setattr(example, "loaded", loaded)
    return example


def test_the_prompts_share_one_load_and_run_in_full_batches(example):
    result = example.race_prompts(example.questions(256), seed=0)
    assert (result.selected, result.status) == (["labelled"], "certified")
    assert (len(example.loads), set(example.batches)) == (1, {32})
    assert result.samples < result.calls_in_full / 2


def test_the_models_are_loaded_one_at_a_time(example):
    result = example.race_models(example.questions(256), seed=0)
    assert (result.selected, result.status) == (example.MODELS[-1:], "certified")
    assert set(example.loads) == set(example.MODELS)


def test_the_timing_script_agrees_with_scoring_everything(example, root, monkeypatch, capsys):
    monkeypatch.syspath_prepend(root / "examples" / "benchmarks")
    monkeypatch.setattr(sys, "argv", ["local_model_time.py", "--seeds", "1"])
    importlib.import_module("local_model_time").main()
    assert capsys.readouterr().out.count("| 1 of 1 |") == 2
