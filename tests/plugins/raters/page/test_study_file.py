"""The settings and columns behind the screens."""

import pytest

from bestk_framework import InputError
from bestk_raters.design.stimuli import read_items
from bestk_raters.design.study_file import read_design
from bestk_raters.design.words import blanks, read_language

CHOICE = "screen = 'choice'\n"


@pytest.fixture
def design(tmp_path):
    def read(text):
        (tmp_path / "study.toml").write_text(text, encoding="utf-8")
        return read_design(tmp_path / "study.toml", None, None)

    return read


@pytest.fixture
def items(tmp_path):
    def read(text, references=True):
        (tmp_path / "items.csv").write_text(text, encoding="utf-8")
        return read_items(tmp_path / "items.csv", references)

    return read


@pytest.mark.parametrize(
    ("study", "cause"),
    [
        ("screen = 'mushra'", 'must be "single" or "side-by-side" or "choice"'),
        ("per_screen = 3", 'needs screen = "side-by-side"'),
        ("screen = 'side-by-side'\nper_screen = 13", "12 at most"),
        ("no_preference = true", 'needs screen = "choice"'),
        (CHOICE + "scale = [1, 5]", "has no use"),
        (CHOICE + "checks = [{ text = 'x', answer = 'first' }]", "must list the two"),
        (CHOICE + "checks = [{ text = ['x', 'y'] }]", '"answer" is missing'),
        (CHOICE + "checks = [{ text = ['x', 'y'], answer = 'neither' }]", '"first" or "second"'),
        ("practice = [{ text = ['x', 'y'] }]", "has room for 1"),
        ("practice = [{ text = 'x', answer = 1 }]", 'no setting "answer"'),
        ("practice = [{ note = 'x' }]", "has no text and no media"),
        ("language = 'Deutsch'", 'a tag such as "de"'),
        ("direction = 'right'", '"ltr" or "rtl"'),
        ("words.nxt = 'x'", 'Did you mean "next"?'),
        ("words.count = 'Tâche {numéro}'", "cannot hold {numéro}"),
    ],
)
def test_a_bad_setting_is_named(design, study, cause):
    with pytest.raises(InputError) as refusal:
        design(study)
    assert cause in str(refusal.value)


@pytest.mark.parametrize("tag", ["de", "es-MX"])
@pytest.mark.parametrize("screen", ["single", "side-by-side", "choice"])
def test_a_shipped_language_has_every_text_and_word_with_its_blanks(tag, screen):
    english, other = read_language("en", screen), read_language(tag, screen)
    for ours, theirs in ((english.texts, other.texts), (english.words, other.words)):
        assert {k: blanks(x) for k, x in ours.items()} == {k: blanks(x) for k, x in theirs.items()}
        assert {name for name in ours if ours[name] == theirs[name]} <= {"audio", "video"}


def test_another_language_has_its_direction_and_a_note_of_the_words_left_english(design):
    arabic = design("language = 'ar'\nwords.next = 'التالي'")
    assert (arabic.direction, arabic.words["next"], arabic.words["skip"]) == (
        "rtl",
        "التالي",
        "Skip",
    )
    assert f"so {len(arabic.words) - 1} stay English" in arabic.notes[0]
    assert design("language = 'de'").notes == []


def test_a_consent_and_a_comment_that_stay_english_are_named(design):
    own = "language = 'fr'\ntitle = 'Étude'\nquestion = 'Alors ?'\ninstructions = 'Notez.'\n"
    assert 'in English, not in "fr": consent, comment.' in design(own + "comment = true").notes[1]
    assert len(design(own + "consent = 'Oui.'").notes) == 1


@pytest.mark.parametrize("sources", [["Save the picture as logo.png"], ["Open a.png", "Thanks."]])
def test_a_source_text_may_end_like_a_file(items, sources):
    read = items("item,text,reference\n" + "".join(f"a,{n},{x}\n" for n, x in enumerate(sources)))
    assert [each.reference.text for each in read.contents.values()] == sources


@pytest.mark.parametrize("sources", [["my songs/song 1.wav"], ["r.wav", "gone.wav", "Hi.", "Ho."]])
def test_a_missing_reference_is_not_taken_for_a_text(items, media, sources):
    media("r.wav")
    with pytest.raises(InputError, match=r"cannot be read.*If it is a text"):
        items("item,text,reference\n" + "".join(f"a,{n},{x}\n" for n, x in enumerate(sources)))


def test_a_content_has_one_reference_which_one_of_its_rows_is_enough_to_give(items, media):
    media("r.wav")
    read = items(
        "item,content,text,reference\na,1,Ja.,r.wav\nb,1,Doch.,\na,2,Ja.,Yes.\nb,2,Gut.,\n"
    )
    assert [each.reference.kind for each in read.contents.values()] == ["audio", "text"]
    assert [list(each.stimuli) for each in read.contents.values()] == [["a", "b"]] * 2
    with pytest.raises(InputError, match="line 3 has another reference"):
        items("item,content,text,reference\na,1,x,one\nb,1,y,other\n")


def test_without_contents_the_rows_with_one_reference_go_together(items):
    read = items("item,text,reference\na,eins,one\na,zwei,two\nb,Eins,one\nb,Zwei,two\n")
    assert [each.text for (each,) in read.contents["two"].stimuli.values()] == ["zwei", "Zwei"]


def test_a_misspelt_content_is_named(items):
    notes = items("item,content,text\na,song 1,x\nb,song1,y\n").notes
    assert '"b" has no row with "song 1"' in notes[-1]


def test_a_reference_that_is_not_shown_is_named_and_changes_no_stored_study(items):
    read = items("item,text,content,reference\na,x,1,gone.wav\nb,y,1,\n", references=False)
    assert 'The column "reference" is not shown' in read.notes[-1]
    assert read.fingerprint() == items("item,text\na,x\nb,y\n").fingerprint()


@pytest.mark.parametrize(
    ("file", "kind", "warning"),
    [
        ("theora.ogv", "video", "Theora"),
        ("prores.mov", "video", "ProRes"),
        ("part2.mp4", "video", "MPEG-4 Part 2"),
        ("vp8.webm", "video", None),
        ("sound.webm", "audio", None),
        ("sound.mp4", "audio", None),
    ],
)
def test_a_video_files_header_tells_a_rare_codec_and_sound_alone(items, clip, file, kind, warning):
    clip(file)
    read = items(f"item,media\na,{file}\n")
    assert read.stimuli["a"][0].kind == kind
    assert [warning in note for note in read.notes[1:]] == [True] * bool(warning)
