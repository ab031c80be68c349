"""Bad options and files are reported before a server or a journal exists."""

from pathlib import Path

import pytest

from bestk_framework import Bounded
from bestk_raters.design.stimuli import read_items
from bestk_raters.design.study_file import read_design

ITEMS = "item,text\na,one\nb,two\n"


@pytest.fixture
def refusal(bestk):
    def run(items=ITEMS, study="", options=("--budget", 10)):
        Path("items.csv").write_text(items, encoding="utf-8")
        Path("study.toml").write_text(study, encoding="utf-8")
        files = ("items.csv", "--study", "study.toml", "--port", 0)
        outcome = bestk("run", "raters", *files, "-k", 1, *options)
        assert outcome.code == 2
        assert not Path("items.bestk").exists()
        return outcome.err

    return run


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "--budget, the most ratings to collect; or --epsilon"),
        (("--epsilon", 1, "--sigma", 1), "Give --scale"),
        (("--epsilon", 1, "--lease", 0), "--lease must be"),
        (("--epsilon", 1, "--grace", "nan"), "--grace must be"),
        (("--epsilon", 1, "--rater-key", ""), "--rater-key must be"),
        (("--epsilon", 1, "--host", ""), "--host must be"),
        (("--epsilon", 1, "-k", 2), "nothing to rate"),
    ],
)
def test_bad_options_are_named(refusal, options, cause):
    assert cause in refusal(options=options)


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ("name,text\na,x\nb,y\n", 'Its columns are "name", "text"'),
        ("item,media\na,gone.wav\nb,gone.png\n", 'line 2: the media file "gone.wav" cannot be'),
        ("item,media\na,items.csv\nb,items.csv\n", "no image, audio or video"),
        ("item,media\na,http://127.0.0.1/a.wav\nb,b.wav\n", "is a web address"),
        ("item,text\na,x\nb,\nc,z\n", "line 3 has no text and no media"),
        ("item,text\na,x\n,y\nc,z\n", 'line 3 has nothing under "item"'),
    ],
)
def test_a_bad_item_table_is_named(refusal, items, cause):
    assert cause in refusal(items)


@pytest.mark.parametrize(
    ("study", "cause"),
    [
        ("title = “Curly”", "not valid TOML"),
        ("blocksize = 2", 'Did you mean "block_size"?'),
        ("[attention]\nblock_size = 2", 'attention: there is no setting "block_size"'),
        ("[endings.complete]\ncode = 'x'", 'Did you mean "completed"?'),
        ("block_size = 1.5", '"block_size" must be a whole number'),
        ("block_size = 2", '"a" has only 1'),
        ("block_size = 3\nratings_per_rater = 2", "at least block_size"),
        ("scale = [5, 1]", '"scale" must be'),
        ("step = 3", "must divide the scale"),
        ("scale = [0, 100]\nslider = false", "at most 11 points"),
        ("labels = ['a', 'b', 'c', 'd']", "no point of the scale"),
        ("[[checks]]\ntext = 'x'", 'checks 1: "answer" is missing'),
        ("[[checks]]\ntext = 'x'\nanswer = 6", "not on the scale"),
        ("[[checks]]\ntext = 'x'\nanswer = 2.5", "not on the scale"),
        ("[[checks]]\nmedia = 'gone.wav'\nanswer = 1", "cannot be read"),
        ("[[checks]]\ntext = 'one'\nanswer = 1", 'also a stimulus of "a"'),
        ("[endings.failed]\nurl = 'javascript:alert(1)'", "starts with https://"),
    ],
)
def test_a_bad_study_file_is_named(refusal, study, cause):
    assert cause in refusal(study=study)


def test_two_different_scales_are_refused(refusal):
    options = ("--budget", 10, "--scale", "1:5")
    assert "--scale is 1:5" in refusal(study="scale = [1, 7]", options=options)


def test_a_spreadsheets_table_reads_like_a_clean_one(tmp_path):
    (tmp_path / "clean.csv").write_text('item,text\n007,"Grüße,\nAnna"\n7,Hallo\n', "utf-8")
    saved = ' Text ;Item\r\n"Grüße,\r\nAnna";007\r\n;\r\nHallo;7\r\nHallo;7\r\n'
    (tmp_path / "saved.csv").write_bytes(saved.encode("utf-16"))
    clean, other = (read_items(tmp_path / name) for name in ("clean.csv", "saved.csv"))
    assert list(clean.stimuli) == ["007", "7"]
    assert other.stimuli == clean.stimuli


def test_a_blank_row_above_numbered_items_does_not_move_the_header(tmp_path):
    (tmp_path / "items.csv").write_text("item,text\na,One\n\na,Two\n007,Three\n")
    items = read_items(tmp_path / "items.csv").stimuli
    assert {name: len(listed) for name, listed in items.items()} == {"a": 2, "007": 1}


def test_a_study_file_from_notepad_reads_like_a_clean_one(tmp_path, root):
    example = root / "examples/raters/study.toml"
    text = example.read_text(encoding="utf-8").replace("\n", "\r\n")
    (tmp_path / "study.toml").write_bytes(text.encode("utf-8-sig"))
    assert read_design(tmp_path / "study.toml", None, None) == read_design(example, None, None)


@pytest.mark.parametrize(
    ("low", "high", "slider", "step"),
    [
        (1, 5, False, 1),
        (0, 1, False, 1),
        (-3, 3, False, 1),
        (0, 100, True, 1),
        (0, 0.5, True, 0.005),
    ],
)
def test_short_whole_scales_get_buttons_and_others_a_slider(low, high, slider, step):
    scale = read_design(None, None, Bounded(low, high)).scale
    assert (scale.slider, scale.step) == (slider, step)
