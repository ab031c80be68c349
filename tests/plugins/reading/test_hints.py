"""Each hint is followed as a user would: by pasting it into a shell."""

import re
import shlex

import pytest


@pytest.fixture
def follow(bestk):
    """Adds each hint for one of `flags` until the file is read, and gives the means."""

    def run(path, *flags, words=(), numbers=()):
        words, numbers = list(words), iter(numbers)
        for _ in range(3):
            outcome = bestk("analyze", path, "-k", 1, "--json", *words)
            if not outcome.code:
                return {arm["name"]: arm["mean"] for arm in outcome.json["arms"]}
            hints = [hint for flag in flags for hint in hinted(outcome.err, flag)]
            assert hints, outcome.err
            words += [re.sub("NUMBER$", lambda _: str(next(numbers)), word) for word in hints]
        pytest.fail(f"The hints lead nowhere: {outcome.err}")

    return run


def hinted(message, flag):
    if flag == "--votes":
        return [flag] * (flag in message)
    found = re.findall(rf"{flag} (?:[\d,-]*\d|\"[^\"]*\"|(?:'[^']*'|\"'\")+)", message)
    return shlex.split(" ".join(found if flag in ("--label", "--missing") else found[:1]))


@pytest.mark.parametrize(
    ("file", "flags", "words", "means"),
    [
        ("own_export.csv", [], [], {"A": 5, "B": 3}),
        ("numbered_labels.csv", [], [], {"Leek": 4.5, "Pea": 2}),
        ("surveymonkey.csv", [], [], {"Hall": 4.5, "Attic": 3.5, "Porch": 2}),
        ("hyperfine.json", [], [], {"fast": 0.2, "slow": 0.5}),
        ("judge.jsonl", [], [], {"big": 9, "small": 5}),
        ("qualtrics_extra.csv", ["--columns"], [], {"Q1": 3.75, "Q2": 2.5, "Q3": 1.5}),
        ("long_cell.csv", ["--missing"], [], {"Mug": 4, "Cup": 2.5}),
        ("mturk_votes.csv", ["--votes", "--missing"], [], {"m1": 0.8, "m2": 0.5, "m3": 0}),
        ("win_matrix.csv", ["--votes"], [],
         {"Ash": 27 / 30, "Birch": 17 / 30, "Cedar": 10 / 30, "Elm": 6 / 30}),
        ("repeated_headers.csv", [], ["--columns", "3,5,7"],
         {"Overall (column 3)": 3.5, "Overall (column 5)": 4.5, "Overall (column 7)": 2.5}),
        ("repeated_headers.csv", ["--columns"], [],
         {"Grip (column 2)": 3, "Grip (column 4)": 4, "Grip (column 6)": 2}),
    ],
)  # fmt: skip
def test_an_export_gives_its_means_at_once_or_by_its_hints(
    follow, files, file, flags, words, means
):
    assert follow(files / file, *flags, words=words) == pytest.approx(means)


def test_one_message_lists_every_unknown_label(follow, files):
    words, numbers = ["--columns", "2-3"], [5, 4, 1, 3, 2]
    means = follow(files / "unknown_labels.csv", "--label", words=words, numbers=numbers)
    assert means == pytest.approx({"Tee": 14 / 3, "Kaffee": 2})


@pytest.mark.parametrize("cell", ['"say ""hi"" for $5!"', "it's `x`", "-", "x" * 20_000, "a=b"])
def test_any_text_can_be_declared_missing(follow, saved, cell):
    path = saved(f"item,score\na,4\na,{cell}\nb,2\nb,3\n")
    assert follow(path, "--missing") == {"a": 4, "b": 2.5}


PEOPLE = "\n".join(f"{n},{n % 3 + 1},{4 + n % 2},{1 + n % 2}" for n in range(20, 32))


@pytest.mark.parametrize(
    "header",
    [
        "How many years?,How many pets?,Rate the drink [Tea],Rate the drink [Milk]",
        "years,pets,Please rate the drink Tea,Please rate the drink Milk",
        "years,pets,How is the drink? - Tea,How is the drink? - Milk",
    ],
)
def test_suggested_columns_leave_out_other_questions(follow, saved, header):
    assert follow(saved(f"{header}\n{PEOPLE}\n"), "--columns") == {"Tea": 4.5, "Milk": 1.5}


@pytest.mark.parametrize("other", ["Cups a day,9", "Any good?,5"])
def test_a_column_unlike_the_items_never_wins_by_a_guess(follow, saved, other):
    name, number = other.split(",")
    path = saved(f"Tea,Milk,{name}\n4,1,{number}\n4,2,3\n")
    assert follow(path, "--columns") == {"Tea": 4, "Milk": 1.5}


@pytest.mark.parametrize(
    ("content", "flag"),
    [
        ("item,score\na,4\n,1\nb,2\n", "--where"),
        ("Group,Values\nitem,score\na,4\nb,2\n", "--header-row"),
        ("item,score\n" + "a,Agree\nb,Disagree\n" * 6 + "b,5\n", "--missing"),
    ],
)
def test_other_hints_lead_to_the_ratings(follow, saved, content, flag):
    assert follow(saved(content), flag) == {"a": 4, "b": 2}


def test_min_ratings_is_not_suggested_where_it_would_leave_nothing(bestk, files):
    assert "--min-ratings" not in bestk("analyze", files / "judge.jsonl", "-k", 1).err
