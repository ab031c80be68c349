import zipfile

import openpyxl
import pytest

from bestk_framework import InputError
from bestk_reading.tables import grids, read_numbers, read_table, read_text, text

HEADER = ("item", "score")
ROWS = [["Café crème", "3"], ["Käse €", "4"], ["007", "5"]]
CLEAN = "item,score\nCafé crème,3\nKäse €,4\n007,5\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode(encoding))
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return save


def contents(table):
    return table.header, [cells for _, cells in table]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_encoding_and_delimiter_make_no_difference(saved, encoding, delimiter):
    path = saved(CLEAN.replace(",", delimiter), encoding)
    assert contents(read_table(path)) == (HEADER, ROWS)


def test_utf8_that_looks_untidy_is_still_utf8(saved):
    content = "item\tr1\tr2\nCafé crème\t1.5\t3\nTea\t4\t2\nKäse €\t2\t5\n52 ℃, 25 ㎡\t1\t1\n"
    assert read_text(saved(content)) == content


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("Käse", "Ka\u0308se"),
        CLEAN.replace("3\n", "3\n\n   \n,\n"),
        CLEAN.replace("4\n", "4,,\n"),
        CLEAN.replace("4\n", "4,ask again\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Tasting in May\n" + CLEAN,
        "Tasting in May\n" + CLEAN.replace(",", "\t"),
        "Tasting, May;\n;\n" + CLEAN.replace(",", ";"),
        "Exported by,kiosk\nDate,2024-05-01\n\n" + CLEAN,
        "```csv\n" + CLEAN + "```\n",
        CLEAN.replace("\n", '\nWhich?,How good?\n"{""ImportId"":""Q1""}",x\n', 1),
    ],
)
def test_what_surrounds_the_table_makes_no_difference(saved, content):
    assert contents(read_table(saved(content))) == (HEADER, ROWS)


def test_a_qualtrics_workbook_has_only_one_extra_header_row(workbook):
    path = workbook(a=[["StartDate", "Q1"], ["Start Date", "How good?"], ["May", 4]])
    assert contents(read_table(path)) == (("StartDate", "Q1"), [["May", "4"]])


def test_tabs_and_spaces_may_be_mixed_under_a_spaced_header(saved):
    table = read_table(saved("system score seg\na\t-1.5 1\nb\tNone 2\n"))
    assert contents(table) == (("system", "score", "seg"), [["a", "-1.5", "1"], ["b", "None", "2"]])


def test_a_single_column_keeps_its_spaces(saved):
    assert contents(read_table(saved("item\nRed tea\nIced tea\n")))[1] == [
        ["Red tea"],
        ["Iced tea"],
    ]


def test_a_header_with_unnamed_columns_is_not_taken_for_a_title(saved):
    assert read_table(saved("item,score,,\na,1,x,y\nb,2,x,y\n")).header == (*HEADER, "", "")


def test_a_blank_row_among_the_ratings_does_not_move_the_header(saved):
    assert read_table(saved("item,score\na,1\n\nb,oops\nc,3\n")).header == HEADER


def test_rows_know_the_line_on_which_they_start(saved):
    table = read_table(saved('sep=,\nitem,text\na,"two\nlines"\n\nb\n'))
    assert list(table) == [(3, ["a", "two\nlines"]), (6, ["b", ""])]
    assert table.place(6).endswith("table.csv, line 6")


def test_without_a_header_columns_go_by_number(saved):
    assert contents(read_table(saved("a,1\nb,2\n"), 0)) == (("1", "2"), [["a", "1"], ["b", "2"]])


def test_columns_are_found_whatever_their_spacing_and_case(saved):
    table = read_table(saved(" Item ,My  SCORE,x,x\na,1,2,3\n"))
    assert (table.find("item"), table.find("my score"), table.find("y")) == (0, 1, None)
    with pytest.raises(InputError, match="columns 3 and 4"):
        table.find("x")


@pytest.mark.parametrize(
    ("last", "message"),
    [("b,3,5", "line 402 has 3 cells"), ('"b,3\nc,4', "line 402: a quotation mark")],
)
def test_a_broken_row_is_named_on_the_fast_path_too(saved, last, message):
    table = read_table(saved("item,score\n" + "a,1\n" * 400 + last))
    for rows in (table, table.chunks()):
        with pytest.raises(InputError, match=message):
            list(rows)


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("odd", [[], ["x", "y,1,"], ["", ","], ["z,2,,,"]])
def test_chunks_hold_the_same_cells_as_the_rows(saved, monkeypatch, quote, end, odd):
    monkeypatch.setattr(grids, "_CHUNK_CHARACTERS", 40)
    monkeypatch.setattr(grids, "_CHUNK_ROWS", 4)
    lines = [f"{quote}é{n}{quote},{n or ''}" for n in range(30)]
    table = read_table(saved(end.join(["Title", "item,score", *lines, *odd, *lines])))
    cells = [cell for chunk in table.chunks() for cell in chunk]
    rows = [list(row) for row in zip(cells[::2], cells[1::2], strict=True) if any(row)]
    assert rows == contents(table)[1]


@pytest.mark.parametrize(
    ("content", "header_row", "message"),
    [("", None, "is empty"), ("a,b\n", None, "no rows"), (CLEAN, 9, "nothing in row 9")],
)
def test_a_file_without_rows_is_refused(saved, content, header_row, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content), header_row)


def test_a_path_that_is_no_file_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="cannot be read"):
            read_table(path)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(text.MAX_BYTES + 1)
    with pytest.raises(InputError, match="500 MB"):
        read_table(tmp_path / "huge.csv")


def test_the_limit_holds_for_a_workbook_when_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 20_000)
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "big.xlsx")


def test_a_workbook_is_read_from_its_first_table_or_the_sheet_named(workbook):
    rows = [["Title"], [], HEADER, ["Café crème", 3], ["Käse €", 4.0], ["007", "5"]]
    path = workbook(Notes=[["Read me"]], May=rows, June=[HEADER, [7, 2.5]])
    table = read_table(path)
    assert contents(table) == (HEADER, ROWS)
    assert '"June"' in table.notes[0]
    assert contents(read_table(path, sheet="june")) == (HEADER, [["7", "2.5"]])
    with pytest.raises(InputError, match="Notes, May, June"):
        read_table(path, sheet="July")


def test_a_damaged_workbook_is_refused(workbook):
    path = workbook(a=[HEADER, ["a", 1]])
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="not a workbook"):
        read_table(path)


@pytest.mark.parametrize(
    "content",
    [
        "0.5\n-0.125\n1200\n",
        "mean\r\n0,5\r\n\r\n−0,125 \r\n1 200",
        "# guesses\n5e-1,\n-.125,\n1,200.0\n",
    ],
)
def test_numbers_are_read_as_people_write_them(saved, content):
    assert read_numbers(saved(content)) == [0.5, -0.125, 1200]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n2 3\n", 'line 2: "2 3" is not a number'),
        ("nan\n1\n", "line 1"),
        ("1\n#N/A\n", "line 2"),
        ("1\n1e999\n", "line 2"),
        ("0.5\n1,234\n", "line 2.*fraction or thousands"),
        ("\n", "no numbers"),
    ],
)
def test_a_line_that_is_no_clear_number_is_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_numbers(saved(content))
