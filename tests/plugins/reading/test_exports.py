import pandas as pd
import pytest

from bestk_framework import InputError, select_sync
from bestk_replay import analyze

EXPECTED = {"Tea": [4, 5], "Milk": [1, 2]}


@pytest.mark.parametrize(
    "content",
    [
        "Respondent ID,Collector ID,Start Date,IP Address,First Name,Custom Data 1,"
        "Rate the drinks,\n,,,,,,Tea,Milk\n111,7,1/2/24,1.1.1.1,,3,4,1\n"
        "112,7,1/2/24,1.1.1.2,,4,5,2\n",
        "Timestamp,Username,Score,Your town?,Rate the drinks [Tea],Rate the drinks [Milk]\n"
        "1/2/24 9:00,a@example.org,3,Ely,4,1\n1/2/24 9:01,b@example.org,4,Ely,5,2\n",
        "HITId,Title,Reward,MaxAssignments,WorkerId,AssignmentStatus,WorkTimeInSeconds,Input.item,"
        "Answer.q\nh,t,0.2,3,w1,Approved,9,Tea,4\nh,t,0.2,3,w2,Submitted,8,Tea,5\n"
        "i,t,0.2,3,w1,Approved,7,Milk,1\ni,t,0.2,3,w2,Approved,7,Milk,2\n",
        "StartDate,Status,Progress,Q1_First Click,Tea,Milk\nStart Date,Response Type,,,,\n"
        "1/2/24,IP Address,100,3,4,1\n1/2/24,IP Address,100,2,5,2\n",
        "Tea,Milk\n4 = Good,(1) Awful\nExcellent (5),2 stars\n,99 - Don't know\n",
        "Tea,Milk\nAgree!,strongly_disagree\nStrongly-Agree,Disagree.\nDon’t know,N / A\n",
        "Tea,Milk\n4 Agree,1. Strongly disagree\nStrongly agree,Disagree - 2\n",
        '{"item": "Tea", "r": {"score": 4}}\n{"item": "Tea", "r": {"score": 5}}\n\n'
        '{"r": {"score": 1}, "item": "Milk"}\n{"item": "Milk", "r": {"score": 2.0}, "x": []}\n',
        '[{"Tea": 4, "Milk": 1}, {"Tea": 5, "Milk": null}, {"Milk": 2}]',
        '{"Tea": [4, 5], "Milk": [1, 2]}',
    ],
)
def test_each_tools_export_needs_no_option(values, content):
    assert values(content) == EXPECTED


def test_a_qualtrics_question_may_name_its_column(values):
    content = (
        "StartDate,Progress,Q1,Q2\nStart Date,Progress,How do you like Tea,How do you like Milk\n"
        '"{""ImportId"":""startDate""}",,,\n1/2/24,100,4,1\n1/2/24,100,5,2\n'
    )
    assert values(content, header_row=2) == EXPECTED


def test_rejected_work_counts_unless_the_notes_hint_is_followed(read):
    content = (
        "HITId,WorkerId,AssignmentStatus,Input.item,Answer.q\nh,u,Approved,a,4\nh,v,Rejected,a,1"
    )
    assert '--where "AssignmentStatus=Approved"' in " ".join(read(content).notes)
    assert read(content).means == 2.5
    assert read(content, where={"AssignmentStatus": "[AS]*"}).means == 4


def test_numbered_names_are_not_taken_for_ratings(values):
    assert values("drink,liking\n1. Tea,4\n2. Milk,1\n") == {"1. Tea": [4], "2. Milk": [1]}


def test_a_stray_number_among_labels_is_refused_but_a_scales_middle_is_not(read):
    labels = {"awful": 1, "great": 5}
    content = "a,b\n" + "great,awful\n" * 5
    assert read(content + "3,great\n", labels=labels).sizes.tolist() == [6, 6]
    with pytest.raises(InputError, match=r'line 7: "7" .* number among labels'):
        read(content + "7,great\n", labels=labels)


def test_a_runs_own_export_is_read_back(bestk, tmp_path):
    arms = {"=sum": lambda: 1.0, "plain": lambda: 0.0}
    select_sync(arms, k=1, scale="0:1", journal=tmp_path / "run.bestk")
    bestk("export", "run.bestk", "-o", "answers.csv")
    result = analyze(tmp_path / "answers.csv", k=1, scale="0:1")
    assert {arm.name: arm.mean for arm in result.arms} == {"=sum": 1, "plain": 0}


@pytest.mark.parametrize("index", [None, "rater"])
def test_a_data_frame_gives_what_its_file_gives(files, index):
    frame = pd.read_csv(files / "repeated_raters.csv", index_col=index)
    from_frame, from_file = (
        analyze(source, k=1, scale="1:5") for source in (frame, files / "repeated_raters.csv")
    )
    assert (from_frame.arms, from_frame.people) == (from_file.arms, 4)
    assert "240 ratings" in from_frame.facts["Read"]


def test_the_function_names_an_unknown_option_or_source(files):
    with pytest.raises(InputError, match='no option "budget"'):
        analyze(files / "paired.csv", k=1, budget=5)
    with pytest.raises(InputError, match="path or a pandas data frame"):
        analyze([1, 2], k=1)
