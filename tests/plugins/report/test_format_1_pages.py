"""Pages of journals that hold what the first release stored, and lack what it did not."""

import json
import shutil
import sqlite3

import pytest

FAILED = (
    '6 counted ratings are by raters who later failed the checks ("P-4711", "x). y", …). The '
    "guarantee is for the crowd as it was, with them in it."
)
ASSUMED = "The scale was taken from the ratings seen, so the guarantee is approximate."


@pytest.fixture
def page_of(bestk, read, root, tmp_path):
    def make(backend, options, warning, fingerprint=None):
        path = shutil.copy(root / "tests" / "formats" / "run-1.bestk", tmp_path)
        with sqlite3.connect(path) as db:
            stored = {key: json.loads(value) for key, value in db.execute("SELECT * FROM meta")}
            stored["standings"]["warnings"] = [warning]
            stored["fingerprint"] = fingerprint
            stored["recipe"] = {"backend": backend, "options": options, "folder": "", "plugins": []}
            rows = [(key, json.dumps(value)) for key, value in stored.items()]
            db.executemany("REPLACE INTO meta VALUES (?, ?)", rows)
        db.close()
        assert bestk("report", path, "-o", "report.html").code == 0
        return read()

    return make


def test_a_rater_study_is_counted_in_ratings_and_names_no_rater(page_of):
    options = {"items": "items.csv", "exclude_rater": ["P-0815"]}
    fingerprint = json.dumps(["0f3a", "How natural is it?", 2, 1]) + "+excluded"
    page = page_of("raters", options, FAILED, fingerprint)
    assert "who later failed the checks. The guarantee" in page.text
    assert "P-" not in page.source
    assert "Question How natural is it?" in page.text
    assert "Ratings 80 " in page.text
    assert "Budget 40 ratings" in page.text


@pytest.mark.parametrize(("warning", "is_declared"), [(ASSUMED, False), ("Another.", True)])
def test_the_command_has_a_scale_only_if_it_was_declared(page_of, warning, is_declared):
    page = page_of("replay", {"file": "ratings.csv", "no_resample": True}, warning)
    assert ("--scale 0:1" in page.command) == is_declared
