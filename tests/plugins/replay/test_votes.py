import numpy as np
import pytest

from bestk_framework import InputError, select_sync
from bestk_replay import Replay, analyze

#: x beats y twice, z beats x, and y ties with z.
EXPECTED = {"x": [0, 1, 1], "y": [0, 0, 0.5], "z": [0.5, 1]}


def log(header, *outcomes):
    pairs = ["x,y", "y,x", "z,x", "y,z"]
    return "\n".join([header, *map(",".join, zip(pairs, outcomes, strict=True))])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (log("model_a,model_b,winner", "model_a", "model_b", "model_a", "tie (bothbad)"), {}),
        (log("model_a,model_b,winner", "x", "X", "z", "Draw") + "\nx,z,\nx,x,x", {}),
        (log("Left,Right,Choice", "left", "right", "A", "both"), {}),
        (log("system1,system2,preference", "1", "2", "1", "equal"), {}),
        (log("White,Black,Result", "1-0", "0-1", "1-0", "1/2-1/2"), {}),
        (log("home_team,away_team,home_score,away_score", "2,0", "1,3", "1,0", "2,2"), {}),
        (log("model_a,model_b,winner_model_a,winner_model_b,winner_tie",
             "1,0,0", "0,1,0", "1,0,0", "0,0,1"), {}),
        ("player1,player2,win1,win2,ties\nx,y,2,0,0\nx,z,0,1,0\nz,y,0,0,1", {}),
        (log("p,q,r", "1", "0", "1", "?"),
         {"columns": ["p", "q"], "value": "r", "labels": {"1": 1, "0": 0, "?": 0.5}}),
    ],
)  # fmt: skip
def test_every_way_to_log_the_votes_gives_the_same_votes(values, content, options):
    assert values(content, votes=True, **options) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        "winner,loser\nx,y\nx,y\ny,x\n",
        ",x,y\ny,1,-\nx,-,2\n",
        "x,y\n0,2\n1,0\n",
        "x,y,\n0.0,2,\n1,0.0,\n",
        "item,x,y,Total\nx,,2,2\ny,1,,1\nTotal,1,2,3\n",
    ],
)
def test_wins_are_read_with_votes_and_named_without(values, content):
    assert values(content, votes=True) == {"x": [0, 1, 1], "y": [0, 0, 1]}
    with pytest.raises(InputError, match="--votes"):
        values(content)


def test_items_called_a_and_b_are_not_taken_for_sides(values):
    content = "left,right,winner\nA,B,A\nB,A,A\nC,B,C\n"
    assert values(content, votes=True) == {"A": [1, 1], "B": [0, 0, 0], "C": [1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (log("model_a,model_b,winner", "1", "0", "1", "1"), "1 if the first item wins"),
        (log("model_a,model_b,winner", "x", "z", "z", "y"), 'line 3: "z"'),
        ("x,y\n0.5,0.7\n0.3,0.5\n", "Shares of wins"),
        (",x,y,z\nx,0,1,1\ny,1,0,1\nzz,1,1,0\n", 'a row for "zz"'),
        ("p,q,r\nx,y,z\n", "--columns FIRST"),
    ],
)
def test_doubtful_votes_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, votes=True)


def test_an_item_that_always_stands_first_draws_a_note(read):
    notes = read("left,right,winner\n" + "x,y,left\n" * 40, votes=True).notes
    assert any('"x" stands first in 40 of its 40' in note for note in notes)


def test_one_voter_is_one_row_however_often_they_vote(saved):
    path = saved("judge,model_a,model_b,winner\n" + "u,x,y,x\n" * 99 + "v,x,y,y\nw,y,x,x\n")
    result = analyze(path, k=1, votes=True)
    assert (result.status, result.people, result.samples) == ("exhausted", 3, 101)
    assert analyze(path, k=1, votes=True, rater="none").status == "certified"


def test_the_head_to_head_winner_is_the_answer_and_not_the_better_average(saved):
    result = analyze(saved("a,b,c\n0,600,600\n400,0,990\n400,10,0\n"), k=1, votes=True)
    assert (result.status, result.selected) == ("certified", ["a"])


def test_a_cycle_is_named_and_never_certified(saved):
    result = analyze(saved("a,b,c\n0,90,10\n10,0,90\n90,10,0\n"), k=1, votes=True)
    assert (result.status, sorted(result.cycle)) == ("cycle", ["a", "b", "c"])


def test_no_chain_stands_in_for_two_items_that_never_met(saved):
    path = saved("a,b,c\n0,90,0\n10,0,90\n0,10,0\n")
    result = analyze(path, k=1, votes=True)
    assert result.status == "exhausted"
    assert '"a" and "c" never met' in " ".join(result.remarks)
    with pytest.raises(InputError, match=r"never met.*--no-resample"):
        select_sync(Replay(path, votes=True), k=1)
    assert select_sync(Replay(path, votes=True, resample=False), k=1).status == "exhausted"


@pytest.mark.parametrize("approximate", [False, True])
def test_equal_items_are_parted_in_at_most_delta_of_logs(saved, approximate):
    """At δ = 0.2, 60 logs give at most 12 on average, and 18 is two deviations more."""
    rng, parted = np.random.default_rng(0), 0
    for _ in range(60):
        wins = np.triu(rng.binomial(40, 0.5, (4, 4)), 1)
        wins += np.tril(40 - wins.T, -1)
        path = saved("a,b,c,d\n" + "\n".join(",".join(map(str, row)) for row in wins))
        result = analyze(path, k=4, order=True, votes=True, delta=0.2, approximate=approximate)
        parted += any(arm.beats for arm in result.arms)
    assert parted <= 18


def test_votes_are_replayed_as_duels(bestk, files):
    result = bestk("run", "replay", files / "win_matrix.csv", "--votes", "-k", 1, "--json").json
    assert (result["status"], result["selected"]) == ("certified", ["Ash"])
    assert (result["duels"], result["scope"]) == (True, "file")


def test_a_tie_that_resampling_could_never_end_is_refused(saved):
    with pytest.raises(InputError, match="--epsilon"):
        select_sync(Replay(saved("a,b\n0,5\n5,0\n"), votes=True), k=1)


def test_the_share_won_counts_each_voter_once(saved):
    rows = "w0,jug,cup,cup\n" * 120 + "".join(f"w{n},jug,cup,jug\n" for n in range(1, 31))
    result = analyze(saved("worker,left,right,winner\n" + rows), k=1, votes=True)
    assert result.selected == ["jug"]
    assert [arm.mean for arm in result.arms] == pytest.approx([30 / 31, 1 / 31])


def test_a_replay_says_how_many_of_the_votes_it_could_use(saved):
    path = saved("a,b,c\n0,5,900\n5,0,900\n100,100,0\n")
    result = select_sync(Replay(path, votes=True, resample=False), k=1)
    assert f"It used {result.samples} of the 2,010 votes" in result.remarks[0]
