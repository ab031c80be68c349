import sys

import pytest

from bestk_framework.cli import print_result

ORDER = {
    "rank_best": [1, 1, 2, 4],
    "rank_worst": [3, 2, 3, 4],
    "beats": [["d"], ["c", "d"], ["d"], []],
}


def test_a_notebook_shows_a_table_whose_names_stay_text(made):
    page = made(each={"name": ["<img src=x>", *"bcd"]}, remarks=["<img src=y>"])._repr_html_()
    assert "<td>&lt;img src=x&gt;</td>" in page
    assert "<p>&lt;img src=y&gt;</p>" in page
    assert "<img" not in page


def test_an_order_that_ended_early_shows_who_beats_whom(made):
    result = made("bacd", ORDER, order=True, status="budget", epsilon=0.2)
    headings, rows, _ = result.table()
    assert [row[1:5] for row in (headings, *rows)] == [
        ["#", "arm", "rank", "beats"],
        ["1", "b", "1–2", "3–4"],
        ["2", "a", "1–3", "4"],
        ["3", "c", "2–3", "4"],
        ["4", "d", "4", ""],
    ]


def test_versus_shows_the_differences_and_their_bounds(made):
    each = {
        "difference": [0.4, -0.1, 0, -0.2],
        "difference_lower": [0.3] * 4,
        "difference_upper": [0.5] * 4,
    }
    _, rows, _ = made("a", each, versus="c", reference="c").table()
    assert rows[0][3:7] == ["0.8000", "+0.4000", "+0.3000", "+0.5000"]
    assert rows[1][1:3] == ["c", "reference"]


def test_a_cycle_ticks_nobody(made):
    _, rows, _ = made(status="cycle", cycle=list("abc"), by="wins", duels=True).table()
    assert [row[0] for row in rows] == [""] * 4


def test_a_terminal_gets_what_was_spent_in_the_budgets_unit_and_the_remarks(made, capsys):
    spent = {"unit": "ratings", "sample_cost": 2, "people": 8, "calls_unfinished": 3}
    print_result(made(**spent, remarks=["It is\x1b fast."]))
    out = capsys.readouterr().out
    assert "certified: 80 ratings from 8 people, and 3 calls left unfinished, by own." in out
    assert out.endswith("It is\\x1b fast.\n")


def test_a_terminal_calls_an_arm_what_it_is_told_to(made, capsys):
    print_result(made("abcd", ORDER, order=True), noun="item")
    assert "arm" not in capsys.readouterr().out


def test_a_frame_has_a_row_for_each_arm_and_numbers_throughout(made):
    pytest.importorskip("pandas")
    frame = made("b", {"lower": [None] * 4}).to_frame()
    assert list(frame["name"]) == list("bacd")
    assert " ".join(frame.columns) == "name selected state samples failures mean lower upper"
    assert (frame["lower"].dtype, frame["lower"].isna().all()) == (float, True)
    assert list(made("abcd", ORDER, order=True).to_frame()["rank_worst"]) == [3, 2, 3, 4]


def test_a_frame_without_pandas_says_what_to_install(made, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        made().to_frame()
