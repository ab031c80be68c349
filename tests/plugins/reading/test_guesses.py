"""What the general reader must not guess, and what it must remark on."""

import re

import openpyxl
import pytest

from bestk_framework import Bounded, InputError
from bestk_reading import Reading, read_ratings

FORM = "ID,Start time,Completion time,Email,Name"


def people(ratings):
    raters = ratings.responses.raters
    return raters and len(ratings.responses.numbered(raters)[1])


def lines(header, row, count):
    return "\n".join([header, *map(row, range(count))])


@pytest.mark.parametrize("other", ["param_trees", "rank_score", "std_fit_time", "score.mean"])
def test_a_parameter_a_rank_or_an_aggregate_is_no_item_and_no_rating(read, values, other):
    assert read(f"Tea,Milk,{other}\n4,1,3\n5,2,3\n").names == ["Tea", "Milk"]
    assert values(f"model,{other},acc\na,3,1\na,3,0\nb,2,1\n") == {"a": [0, 1], "b": [1]}


def test_a_table_of_means_or_ranks_is_not_taken_for_ratings(read):
    for column in "mean_score", "rank":
        with pytest.raises(InputError):
            read(f"model,{column}\na,1\nb,2\n")


def test_names_that_only_sound_like_aggregates_are_items(read):
    assert read("Pro,Pro Max,Mean Girls\n1,2,3\n2,3,4\n").names == ["Pro", "Pro Max", "Mean Girls"]


def test_a_mean_among_the_folds_is_no_fold(values):
    content = "model,fold,score\na,1,1\na,2,3\na,mean,2\na,std,1\nb,1,5\n"
    assert values(content) == {"a": [1, 3], "b": [5]}


@pytest.mark.parametrize(("name", "number"), [("anonymous", None), ("web", None), ("P07", 1)])
def test_a_column_of_one_value_names_no_rater_unless_it_is_an_id(read, name, number):
    content = lines("user,item,score", lambda n: f"{name},{'ab'[n % 2]},{n % 5}", 10)
    assert people(read(content)) == number


def test_a_microsoft_form_counts_each_response_as_a_person(read):
    start = "{},1/5/25 9:00:00,1/5/25 9:02:00,anonymous,".format
    long = lines(f"{FORM},Kettle,Stars", lambda n: f"{start(n)},{'ab'[n % 2]},{n % 5}", 20)
    assert people(read(long, item=6, value=7)) == 20
    wide = read(lines(f"{FORM},Acorn,Beacon", lambda n: f"{start(n)},{4 + n % 2},{1 + n % 2}", 20))
    assert (wide.names, people(wide)) == (["Acorn", "Beacon"], 20)


@pytest.mark.parametrize("name", ["subid", "ppt", "mturkid", "device_id", "kid", "login"])
def test_a_column_of_ids_that_groups_the_votes_names_the_voters(read, name):
    content = lines(
        f"{name},left,right,winner", lambda n: f"{n // 6},{['a,b', 'b,a'][n % 2]},a", 36
    )
    assert people(read(content, votes=True)) == 6


def test_a_column_of_words_that_groups_the_rows_is_asked_about(read):
    content = lines("wer,item,score", lambda n: f"{'xyz'[n // 6]},{'ab'[n % 2]},{n % 5}", 18)
    assert '--rater "wer"' in read(content).warnings[0]
    assert not read(content, rater="none").warnings


@pytest.mark.parametrize(
    ("content", "noun"),
    [
        ("fold,a,b\n1,1,2\n2,2,3", "fold"),
        ("model,task_id,score\na,x,1\na,y,2", "task"),
        ("dataset,a,b\niris,0.1,0.2\nwine,0.2,0.3", "dataset"),
        ("model,fold1,fold2\na,1,2\nb,2,3", "fold"),
    ],
)
def test_folds_and_tasks_are_not_called_people(read, content, noun):
    ratings = read(content)
    assert (ratings.noun, bool(ratings.caveat)) == (noun, noun == "fold")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (lines("item,score", lambda n: f"a,{n}.5 ms", 12), {}),
        (lines("item,score", lambda n: f"a,{n}%", 12), {}),
        (lines("item,score", lambda n: f"a,{['true', f'0.{n}'][n % 2]}", 12), {}),
        (lines("left,right,winner", lambda n: f"a,b,1.{n}1", 12), {"votes": True}),
    ],
    ids=range(4),
)
def test_no_hint_goes_through_the_numbers_one_by_one(read, content, options):
    with pytest.raises(InputError) as caught:
        read(content, **options)
    assert not re.search(r'--(label|missing) "?\d', str(caught.value))


def test_many_ratings_off_the_scale_are_not_offered_as_missing(read):
    with pytest.raises(InputError, match=r"they run from 0 to 11\.$"):
        read(lines("item,score", lambda n: f"a,{n}", 12)).noise(Bounded(0, 1))


def test_an_error_cell_in_a_workbook_is_refused_by_name(tmp_path):
    book = openpyxl.Workbook()
    for row in ["item", "score"], ["a", 1], ["a", "#N/A"], ["b", 2], ["b", "#DIV/0!"]:
        book.active.append(row)
    book.save(path := tmp_path / "x.xlsx")
    with pytest.raises(InputError, match='row 5: "#DIV/0!"'):
        read_ratings(path, Reading())
    assert read_ratings(path, Reading(missing="#DIV/0!")).sizes.tolist() == [1, 1]


@pytest.mark.parametrize(("top", "code", "warns"), [(5, -99, 1), (100, -99, 1), (100, 99, 0)])
def test_a_code_for_no_answer_draws_a_warning(read, top, code, warns):
    warnings = read(f"item,score\na,1\na,{top}\nb,2\nb,{code}\n").warnings
    assert sum(f"--missing {code}" in warning for warning in warnings) == warns


def test_previews_in_a_numeric_qualtrics_export_draw_a_remark(read):
    content = "StartDate,Status,Progress,Q1_1,Q1_2\n" + "".join(
        f"2025-01-0{n + 1},{status},100,4,2\n" for n, status in enumerate([1, 0, 0])
    )
    assert 'previews, tests or spam; --where "Status=0"' in " ".join(read(content).notes)


def test_a_label_in_brackets_before_its_number_is_that_number(values):
    assert values("item,score\na,(Great) 2\na,1\nb,(Poor) -2\n") == {"a": [1, 2], "b": [-2]}


def test_blank_scores_of_runs_are_failures_and_those_of_people_are_not(read, values):
    content = "model,question,score\na,1,1\na,2,\n\nb,1,1\nb,2,0\n"
    assert "--failure-score" in read(content).warnings[0]
    assert values(content, failure_score=-1) == {"a": [-1, 1], "b": [0, 1]}
    assert not read(content.replace("question", "rater")).warnings


def test_rows_of_several_metrics_are_not_averaged(read, values):
    content = "model,metric,score\na,acc,1\na,f1,0\n"
    with pytest.raises(InputError, match='--where "metric=acc"'):
        read(content)
    assert values(content, metric="f1") == {"a": [0]}


def test_the_item_may_be_a_part_of_a_name(read, values):
    content = "file,score\nx/1.wav,1\nx/2.wav,1\ny/1.wav,3\ny/2.wav,4\n"
    pattern = re.search("--item-pattern '(.+)'", read(content).warnings[0])[1]
    assert values(content, item_pattern=pattern) == {"x": [1, 1], "y": [3, 4]}
    wide = read("x_1,x_2,y_1\n1,2,3\n2,2,5\n", item_pattern="(.)_")
    assert (wide.means.tolist(), wide.responses.has_repeaters) == ([1.75, 4], True)
    votes = read("left,right,winner\nx1,y1,x1\nx1,x2,x2\ny2,x2,x2", votes=True, item_pattern=r"\D")
    assert (votes.names, votes.means.tolist()) == (["x", "y"], [1, 0])
    with pytest.raises(InputError, match="finds nothing"):
        read(content, item_pattern="x")


@pytest.mark.parametrize(
    "name", ["temperature", "layer", "run_id", "gpu_id", "commit_hash", "clip_id", "config"]
)
def test_settings_and_things_are_not_called_people(read, name):
    content = lines(f"{name},model,score", lambda n: f"{n // 6},{'ab'[n % 2]},{n % 5}", 36)
    assert not people(read(content))


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("child_id", lambda n: f"{n // 6},{'ab'[n // 18]}"),
        ("code", lambda n: f"P{n // 2 % 6},{'ab'[n % 2]}"),
    ],
    ids=["one item each", "taking turns"],
)
def test_people_are_found_however_their_rows_lie(read, name, row):
    assert people(read(lines(f"{name},model,score", lambda n: f"{row(n)},{n % 5}", 36))) == 6
