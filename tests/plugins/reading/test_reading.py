import numpy as np
import openpyxl
import pytest

from bestk_framework import InputError
from bestk_reading import Reading, read_ratings
from bestk_reading.columns.names import shorten

EXPECTED = {"tea": [2, 4, 4], "milk": [1, 5]}
LONG = "item,score\ntea,4\nmilk,1\ntea,2\nmilk,5\ntea,4\n"
WIDE = "tea,milk\n4,1\n2,5\n4,\n"
LEVELS = {"one": 1, "two": 2, "four": 4, "five": 5}
COUNTS = "drink,one,two,four,five\ntea,0,1,2,0\nmilk,1,,0,1\n"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (LONG, {}),
        (LONG + "milk,NA\nmilk,n/a\ntea,None\ntea\n,\n", {}),
        (LONG + "tea,99.0\ntea,skip\n", {"missing": ["99", "Skip"]}),
        (LONG + "Total,16\nMean,3.2\n", {}),
        (LONG + ",16\n", {}),
        (LONG + "beer,5\n", {"min_ratings": 2}),
        (LONG + "beer,?\n", {"where": {"Item": ["t*", "MILK"]}}),
        (LONG.replace("item,score", " Drink , LIKING"), {}),
        (LONG.replace("item,score", "Drink,Liking"), {"item": "drink", "value": "2"}),
        (LONG.replace("item,score", "question,score"), {}),
        (LONG.removeprefix("item,score\n"), {"header_row": 0}),
        ("user,day,drink,x\nu,2024-01-02,tea,4\nv,2024-01-02,milk,1\n"
         "w,2024-01-03,tea,2\nx,2024-01-03,milk,5\ny,2024-01-04,tea,4\n", {}),
        (WIDE, {}),
        (WIDE + "10,6\n", {"where": {"tea": "?"}}),
        (WIDE.replace("tea,milk", "How do you like [tea],How do you like [milk]"), {}),
        ("RespondentID,tea,milk,Comments\n1,4,1,\n2,2,5,nice\n3,4\nAverage,3.3,3\n", {}),
        ("rater,tea,milk\nAnn,4,1\nBo,4,\nMax,2,5\n\n,,\n", {}),
        ("rater,tea,milk\nAnn,4,1\nBo,4,\nCy,2,5\n,,\nMean,3.3,3\nMax,4,5\n", {}),
        (",tea,milk\n0,4,1\n1,2,5\n2,4,\n", {}),
        ("t,tea,milk\n1700000001,4,1\n1700000050,2,5\n1700000090,4,\n", {"columns": "*"}),
        ("x,tea,y,milk\n9,4,9,1\n9,2,9,5\n9,4,9\n", {"columns": ["2", "m*"]}),
        ("x,tea,milk\n9,4,1\n9,2,5\n9,4\n", {"columns": "2-3"}),
        ("tea,milk\nAgree,strongly disagree\nDisagree,Strongly Agree\nagree,Don't know\n", {}),
        ("tea,milk\nyum,ugh\nmeh,5\nYum,\n", {"labels": {"yum": 4, "meh": 2, "ugh": 1}}),
        ("StartDate,Status,Progress,Finished,tea,milk\nStart Date,Response Type,,,Tea?,Milk?\n"
         "5/1/24,0,100,1,4,1\n5/1/24,0,100,1,2,5\n5/2/24,0,50,0,4,\n", {}),
        ("drink,ann,bo,cy\ntea,4,2,4\nmilk,1,5\n", {"rows": True}),
        ("item,r1,r2,r3\ntea,4,2,4\nmilk,1,5\nTotal,5,7,4\n", {}),
        ("tea,4,2,4\nmilk,1,5\n", {"rows": True, "header_row": 0}),
        (COUNTS, {"counts": LEVELS}),
        (COUNTS + "Total,1,1,2,1\n", {"counts": LEVELS, "item": "drink"}),
    ],
)  # fmt: skip
def test_every_way_to_save_the_ratings_gives_the_same_ratings(values, content, options):
    assert values(content, **options) == EXPECTED


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LONG + "tea,meh\n", {}, r'line 7: "meh" in column "score" is not .* --missing "meh"'),
        (LONG + "tea,inf\n", {}, '"inf" in column "score" is not a number'),
        (LONG + ",3\ntea,1\n", {}, "line 7 has a rating and no item"),
        (LONG, {"value": "mark"}, 'no column "mark".*"item" and "score"'),
        (LONG, {"item": "score", "value": "score"}, "two uses"),
        (LONG, {"where": {"item": "beer"}}, "No row .* matches --where"),
        (LONG, {"min_ratings": 4}, "the most is 3"),
        (LONG, {"value": "score", "rows": True}, "different shapes"),
        (LONG, {"columns": "1-3"}, "from 1 to 2"),
        (LONG, {"labels": {"good": "x"}}, "finite number"),
        ("Group,Values\n" + LONG, {}, "--header-row 2"),
        ("tea,4\nmilk,1\ntea,2\n", {}, "--header-row 0"),
        ("4,1\n2,5\n4,3\n", {}, "--header-row 0"),
        ("Agree,Agree\nDisagree,Agree\n", {}, "--header-row 0"),
        ("id,score\n1,4\n2,5\n", {}, "--item"),
        ("shop,drink,score\nx,tea,4\ny,tea,5\n", {}, "--item"),
        ("name,tea,milk\nann,4,1\nbo,2,5\n", {}, "--columns 2-3.*--rows"),
        ("caption,good,bad,score\na,4,1,0.8\nb,2,2,0.5\n", {}, "--counts"),
        ("tea,milk,height\n4,1,170\n2,5,182\n", {}, '"height" holds ratings.*--columns 1-2'),
        ("topic,r1,r2\ntea,4,1\nmilk,2,5\n", {}, "--rows"),
        ("Fig,Date,Pear\n4,3,1\n2,3,5\n", {}, '"Date" holds ratings'),
        ("q1,q2,q3\n4,3,Love it\n2,5,Love it\n1,1,2\n", {}, '"q3" holds ratings'),
        ("old,new,fast\n1200000000,90000000,80000000\n", {}, '"old" holds ratings'),
        ("item,rating,count\ntea,4,20\ntea,5,1\n", {}, '"count" may say how often'),
        ("tea,,milk\n4,1,2\n", {"columns": "1-3"}, "column 2 has ratings but no name"),
        ("tea,milk\nAgree,Very likely\n", {}, "scale of the other labels"),
        ("tea,milk\nAgree,35\n", {}, "not on the scale"),
        ("tea,milk\nAgree,Strongly agree\n", {"labels": {"Strongly agree": 2}}, "no --label"),
        ('tea,milk\n"1,234",987\n', {}, "--decimal point"),
        ("tea;milk\n1.234;987\n", {}, "--decimal point"),
        ("tea;milk\n1.234;9,5\n", {}, "--decimal point"),
        (COUNTS + "beer,1.5\n", {"counts": LEVELS}, "not a count"),
        (COUNTS + "beer,1.000\n", {"counts": LEVELS}, "--decimal comma"),
        ("item,score\ntea,NA\n", {}, "no ratings"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a;b\n3,5;1,234\n", {}, [3.5, 1.234]),
        ("a;b\n3,125;1,234\n", {}, [3.125, 1.234]),
        ("a;b\n1.234,5;1\u202f234,5\n", {}, [1234.5, 1234.5]),
        ('a,b\n"1,234.5",-2e-1\n', {}, [1234.5, -0.2]),
        ('a,b\n"1,234",987\n', {"decimal": "point"}, [1234, 987]),
        ("a;b\n1.234;9,5\n", {"decimal": "comma"}, [1234, 9.5]),
    ],
)
def test_decimal_marks_are_read_as_the_file_uses_them(read, content, options, expected):
    assert read(content, **options).means.tolist() == expected


def test_a_workbooks_own_fraction_is_never_read_as_thousands(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1.234, "3,5"]):
        book.active.append(row)
    book.save(tmp_path / "mixed.xlsx")
    with pytest.raises(InputError, match="texts to numbers"):
        read_ratings(tmp_path / "mixed.xlsx", Reading(decimal="comma"))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("item,score\n007,1\n7,2\nNA,3\n", {}),
        ("007,7,NA\n1,2,3\n", {}),
        ("code,a,b\n007,1,\n7,2,\nNA,3,\n", {"rows": True}),
    ],
)
def test_names_stay_text(values, content, options):
    assert values(content, **options) == {"007": [1], "7": [2], "NA": [3]}


def test_rows_without_names_go_by_their_number_in_the_file(values):
    assert values("id,a,b\n71,1,2\n\n72,3,4\n73,5,1\n", rows=True, where={"a": "[35]"}) == {
        "2": [3, 4],
        "3": [1, 5],
    }


def test_repeated_names_in_counts_are_merged_only_with_item(read):
    content = COUNTS + "tea,1,0,0,0\n"
    merged = read(content, counts=LEVELS, item="drink")
    assert (merged.names, merged.sizes.tolist()) == (["tea", "milk"], [4, 2])
    assert any("Merged 1 row" in note for note in merged.notes)
    assert read(content, counts=LEVELS).names == ["1", "2", "3"]


def test_an_item_called_total_is_kept(values):
    assert "Total" in values("item,score\nShell,4\nTotal,2\nShell,3\nTotal,5\n")
    assert "Total" in values("brand,a,b\nShell,4,3\nEsso,1,1\nTotal,2,5\n", rows=True)


def test_an_unlabelled_row_of_sums_is_no_rating(values):
    assert values("a,b\n4,3\n4,3\n4,5\n12,11\n") == {"a": [4, 4, 4], "b": [3, 3, 5]}


def test_a_late_label_turns_five_points_into_seven_throughout(values):
    content = "a,b\n" + "Agree,Neutral\n" * 300 + "Somewhat agree,Strongly agree\n"
    assert values(content) == {"a": [5] + [6] * 300, "b": [4] * 300 + [7]}


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ",")])
def test_many_distinct_measurements_are_read_as_exactly_as_a_few(values, read, delimiter, mark):
    numbers = np.random.default_rng(0).normal(size=3000).round(6).tolist()
    cells = [str(number).replace(".", mark) for number in numbers]
    cells += ["NA", "", "-99", *["NA"] * 600, "-99"]
    content = f"item{delimiter}value\n" + "".join(f"a{delimiter}{cell}\n" for cell in cells)
    assert values(content, missing="-99") == {"a": sorted(numbers)}
    with pytest.raises(InputError, match='"inf"'):
        read(f"{content}a{delimiter}inf\n", missing="-99")


def test_the_notes_say_what_was_read_and_skipped(read):
    notes = " ".join(read("Survey\nage,tea,milk,beer\n1,4,NA,\n2,2,5,\n").notes)
    for fact in (
        "one column an item",
        "2 items, 3 ratings (1 to 2 an item), from 2 to 5",
        "The header is row 2",
        'Skipped 1 column: "age"',
        "3 cells with no rating",
        'with no ratings: "beer"',
    ):
        assert fact in notes


def test_a_wildcard_keeps_an_item_that_is_only_named_like_a_timestamp(read):
    content = "Film: Alien,Film: Blind Date\n1,3\n5,3\n"
    assert read(content, columns="Film*").names == ["Film: Alien", "Film: Blind Date"]


def test_an_id_that_is_named_outright_is_read_but_not_silently(read):
    ratings = read("id,tea\n1,4\n2,2\n", columns="1-2")
    assert ratings.names == ["id", "tea"]
    assert any("like an ID" in note for note in ratings.notes)


@pytest.mark.parametrize(
    ("headers", "names"),
    [
        (["Rate the food of Iran.", "Rate the food of Ireland:"], ["Iran", "Ireland"]),
        (["Rate the food of Iran", "Rate the food ofÊChad"], ["Iran", "Chad"]),
        (["How good is it? - St. Ives", "How good is it? - Bath"], ["St. Ives", "Bath"]),
        (["Product A", "Product B"], ["Product A", "Product B"]),
        (["Dark chocolate", "Dark chocolate mint"], ["Dark chocolate", "Dark chocolate mint"]),
    ],
)
def test_only_a_long_prefix_of_whole_words_is_dropped(headers, names):
    assert shorten(headers)[0] == names


CAPTIONS = {"counts": {"unfunny": 1, "somewhat_funny": 2, "funny": 3}, "item": "caption"}


@pytest.mark.parametrize(
    ("file", "options", "items", "first", "means"),
    [
        ("food_world_cup.csv", {"columns": "Please rate*"}, 40, "Italy", [4.371, 3.976, 3.954]),
        ("star_wars.csv", {"header_row": 2, "columns": "16-29"}, 14, "Han Solo", [4.672, 4.632]),
        ("caption_509_round2.csv", CAPTIONS, 27, "This is the last", [1.977, 1.886, 1.836]),
        ("caption_555.csv", CAPTIONS, 6101, "I'll never", [2.634, 2.015, 1.919, 1.714]),
        ("caption_555.csv", CAPTIONS | {"item": None}, 6353, "1", [2.634, 2.015]),
        ("probly.csv", {}, 17, "Almost Certainly", [92.646, 86.217, 79.761]),
        ("wmt21_ende_mqm.tsv", {"item": "system", "value": "mqm_avg_score"}, 17, "ref-C",
         [-0.511, -0.516, -0.799, -1.039]),
    ],
)  # fmt: skip
def test_public_files_give_their_known_means(shared_data, file, options, items, first, means):
    ratings = read_ratings(shared_data / file, Reading(**options))
    assert len(ratings.names) == items
    assert ratings.names[ratings.means.argmax()].startswith(first)
    assert sorted(ratings.means, reverse=True)[: len(means)] == pytest.approx(means, abs=6e-4)
