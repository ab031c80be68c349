"""Other forms that each kind of file takes. In all of them ash scores 0.3 and birch 0.8."""

import json

import pytest

from bestk_framework import InputError
from bestk_reading import Reading, read_ratings

SHARES = {"ash": 0.3, "birch": 0.8}
RUNS = [(model, n, n < 10 * share) for n in range(10) for model, share in SHARES.items()]


def nested(result):
    return {
        name: {f"t{n}": result(ok) for model, n, ok in RUNS if model == name} for name in SHARES
    }


def means(source, **options):
    ratings = read_ratings(source, Reading(**options))
    return pytest.approx(dict(zip(ratings.names, ratings.means.tolist(), strict=True)))


@pytest.fixture
def dump(tmp_path):
    def save(value, name="log.json"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(value), encoding="utf-8")
        return path

    return save


@pytest.mark.parametrize(
    ("log", "options"),
    [
        ({"date": "today", "results": nested(float)}, {}),
        (nested(lambda ok: [int(ok)] * 3), {}),
        (nested(lambda ok: {"metrics": {"acc": ok}, "cost": 2}), {"metric": "acc"}),
        (nested(lambda ok: {"status": "pass" if ok else "fail", "cost": 2}), {"metric": "status"}),
        (
            nested(lambda ok: {"cost": 2} | ({"acc": 1} if ok else {})),
            {"metric": "acc", "failure_score": 0},
        ),
        (
            {name: {**each, "total": 10} for name, each in nested(float).items()},
            {"metric": "score"},
        ),
    ],
    ids=["under a key", "repeats", "deeper", "in words", "absent", "with a summary"],
)
def test_nested_scores_are_found_and_a_cost_is_not_read_in_their_place(dump, log, options):
    assert means(dump(log), **options) == SHARES
    if options:
        with pytest.raises(InputError, match="several metrics"):
            means(dump(log))


@pytest.mark.parametrize(("name", "tasks"), [("gpt-{}", 3), ("tree{}", 12)])
def test_many_models_on_few_tasks_are_still_the_items(dump, name, tasks):
    log = {name.format(m): {f"t{n}": m / 8 for n in range(tasks)} for m in range(8)}
    assert means(dump(log)) == {name.format(m): m / 8 for m in range(8)}


def test_where_the_inner_keys_are_taken_as_items_a_note_says_how_to_turn_it(dump):
    path = dump({"ann": {"Tea": 4, "Milk": 2}, "bob": {"Tea": 5, "Milk": 3}})
    assert "--rows" in " ".join(read_ratings(path, Reading()).notes)
    assert "--rows" not in " ".join(read_ratings(path, Reading(rows=True)).notes)
    assert means(path, rows=True) == {"ann": 3, "bob": 4}


@pytest.mark.parametrize(
    ("result", "hint", "options"),
    [
        (float, '--rows --item "file"', {"rows": True, "item": "file"}),
        (lambda ok: {"acc": int(ok), "cost": 1}, "--metric", {"metric": "acc"}),
    ],
)
def test_a_file_for_each_model_is_asked_about(dump, tmp_path, result, hint, options):
    for model, tasks in nested(result).items():
        dump(tasks, f"{model}.json")
    with pytest.raises(InputError, match=hint):
        means(tmp_path)
    assert means(tmp_path, **options) == SHARES


@pytest.mark.parametrize(
    "naming",
    [
        lambda model: {"prompt": {"raw": "hi", "display": model}},
        lambda model: {"prompt": {"raw": "hi"}, "provider": model},
    ],
)
def test_in_an_older_promptfoo_a_failed_assertion_is_no_error(dump, naming):
    rows = [
        naming(model)
        | {"vars": {"n": n, "sessionId": model}, "response": {"output": "so"}, "success": ok}
        | {"score": int(ok), "error": None if ok else "Expected output to contain"}
        for model, n, ok in RUNS
    ]
    path = dump({"version": 1, "results": rows})
    assert means(path) == SHARES
    assert len(read_ratings(path, Reading()).responses.cases.names) == 10


def test_an_older_harness_has_its_tasks_told_from_its_models(dump, tmp_path):
    for name, tasks in ("ash", ["arc", "mmlu_law"]), ("birch", ["arc"]):
        dump({"results": {task: {"alias": task} for task in tasks}}, f"{name}/results.json")
        rows = [{"doc_id": n, "doc": n, "resps": [], "acc": ok} for m, n, ok in RUNS if m == name]
        for task in tasks:
            dump(rows, f"{name}/{name}_{task}.jsonl")
    assert means(tmp_path, where={"task": "arc"}) == SHARES
    assert not read_ratings(tmp_path, Reading(where={"task": "arc"})).caveat
    pooled = read_ratings(tmp_path, Reading(where={"task": "*"}))
    assert '"birch" did not run all' in pooled.caveat


def test_label_studios_flat_exports_need_no_option(dump):
    own = [{"annotation_id": n, "annotator": n % 3, "lead_time": n / 7} for n in range(20)]
    rated = [
        o | {"model": m, "r": [{"rating": int(ok)}]}
        for o, (m, _, ok) in zip(own, RUNS, strict=True)
    ]
    assert means(dump(rated)) == SHARES
    pair = {"model_a": "ash", "model_b": "birch"}
    votes = [
        o | pair | {"pick": [{"selected": "right" if n % 4 else "left"}]} for n, o in enumerate(own)
    ]
    assert means(dump(votes), votes=True) == {"ash": 0.25, "birch": 0.75}


@pytest.mark.parametrize(
    "header",
    [
        "ID,Startzeit,Fertigstellungszeit,E-Mail,Name",
        "ID,Ora di inizio,Ora di completamento,Posta elettronica,Nome",
    ],
)
def test_the_times_of_a_microsoft_form_are_no_items_in_any_language(read, header):
    rows = "".join(f"\n{n},45000.{n},45000.{n}5,anonymous,,4,2" for n in range(1, 9))
    assert read(f"{header},Acorn,Beacon{rows}").names == ["Acorn", "Beacon"]
