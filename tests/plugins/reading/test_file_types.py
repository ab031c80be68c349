import gzip
import json
import pickle

import openpyxl
import pandas as pd
import pytest
import python_calamine

from bestk_framework import InputError
from bestk_reading.tables import read_table

FRAME = pd.DataFrame({"item": ["a", "é, b"], "score": [1.5, None]})


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_json(orient="records", lines=True),
        "\ufeff" + FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
        FRAME.to_json(orient="records", indent=2),
        FRAME.to_json(orient="split"),
        FRAME.to_json(orient="columns"),
        json.dumps({"version": 1, "rows": FRAME.to_dict("records")}),
    ],
)
def test_every_usual_form_of_json_gives_the_same_table(saved, content):
    table = read_table(saved(content))
    assert table.header == ("item", "score")
    assert [(row[0], row[1].replace("nan", "")) for _, row in table] == [("a", "1.5"), ("é, b", "")]
    assert table.place(3).endswith("record 2")


def test_a_header_in_brackets_is_no_json(saved):
    assert read_table(saved("[Tea],[Milk]\n1,2\n")).header == ("[Tea]", "[Milk]")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": 2,,}\n', "line 2 is not valid JSON"),
        ("[1, 2, 3]", "no list of records"),
        ('{"a": [{"x": 1}], "b": [{"x": 2}]}', "several lists"),
        ("[" * 100_000, "JSON that cannot be read"),
        (gzip.compress(b"a,b\n1,2\n"), "gzip"),
        (pickle.dumps([1]), "pickle"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"SQLite format 3\0", "bestk export"),
        ("<!DOCTYPE html><p>", "web page"),
    ],
    ids=range(9),
)
def test_a_file_that_is_not_read_is_named_for_what_it_is(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content))


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576", "XFD200"])
def test_a_far_stray_cell_is_refused_before_the_sheet_is_loaded(tmp_path, monkeypatch, cell):
    book = openpyxl.Workbook()
    for sheet in book.active, book.create_sheet("Clean"):
        sheet.append(["item", "score"])
        sheet.append(["a", 1])
    book.active[cell] = "x"
    book["Clean"][cell].number_format = "0.0"
    book.save(tmp_path / "stray.xlsx")
    assert read_table(tmp_path / "stray.xlsx", sheet="Clean").header == ("item", "score")
    monkeypatch.setattr(python_calamine.CalamineWorkbook, "get_sheet_by_name", None)
    with pytest.raises(InputError, match=f"reaches to {cell}"):
        read_table(tmp_path / "stray.xlsx")


def test_the_delimiter_is_found_from_a_short_sample_whatever_the_cells(saved, monkeypatch):
    from clevercsv import Detector

    detect, sizes = Detector.detect, []
    monkeypatch.setattr(
        Detector,
        "detect",
        lambda self, text, **kw: sizes.append(len(text)) or detect(self, text, **kw),
    )
    assert read_table(saved("x" * 20_000 + ";b\n1;2\n3;4\n")).delimiter == ";"
    assert max(sizes) < 2_000
