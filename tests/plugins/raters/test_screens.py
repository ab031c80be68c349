"""How a session is laid out."""

import random
from collections import Counter
from itertools import groupby

import pytest

from bestk_raters.design.screens import Arranger
from bestk_raters.design.stimuli import read_items


@pytest.fixture
def arranger(tmp_path):
    """From each item's contents. Also gives the text of each stimulus, as `ITEM CONTENT`."""

    def make(contents, per_screen=1, same_content=False):
        rows = (f"{item},{c},{item} {c}\n" for item in contents for c in contents[item])
        (tmp_path / "items.csv").write_text("item,content,text\n" + "".join(rows))
        items = read_items(tmp_path / "items.csv")
        texts = {key: stimulus.text for key, stimulus in items.by_key.items()}
        return Arranger(items, per_screen, same_content), texts

    return make


def test_matched_ratings_are_of_one_content_and_no_item_runs_on(arranger):
    made, texts = arranger(dict.fromkeys("abc", range(30)))
    for seed in range(20):
        screens = made.ratings({"a": 12, "b": 12, "c": 3}, random.Random(seed))
        shown = [(*texts[s.keys[0]].split(), s.credits[0].match) for s in screens]
        assert Counter(item for item, _, _ in shown) == {"a": 12, "b": 12, "c": 3}
        assert len({(content, match) for _, content, match in shown}) == 12
        assert max(len(list(run)) for _, run in groupby(item for item, _, _ in shown)) <= 2


def test_each_stimulus_is_as_likely_as_the_others_where_items_lack_contents(arranger):
    """Allows 4 standard errors. Always taking the shared content would be off by 35."""
    made, texts = arranger({"a": "xyz", "b": "x"})
    sessions = [made.ratings({"a": 1, "b": 1}, random.Random(seed)) for seed in range(600)]
    shown = Counter(texts[screen.keys[0]] for screens in sessions for screen in screens)
    assert all(abs(shown[f"a {content}"] - 200) < 46 for content in "xyz")
    assert all(one.credits[0].match == other.credits[0].match for one, other in sessions)


def test_by_wins_only_the_same_content_is_matched(arranger):
    made, _ = arranger({"a": "xyz", "b": "x"}, same_content=True)
    for seed in range(20):
        one, other = made.ratings({"a": 1, "b": 1}, random.Random(seed))
        assert (one.credits[0].match == other.credits[0].match) == (one.content == other.content)


def test_side_by_side_screens_hold_one_content_in_even_parts_and_any_order(arranger):
    made, texts = arranger(dict.fromkeys("abcde", "xy"), per_screen=4)
    firsts = set()
    for seed in range(20):
        screens = made.ratings(dict.fromkeys("abcde", 2), random.Random(seed))
        assert sorted(len(screen.keys) for screen in screens) == [2, 2, 3, 3]
        for screen in screens:
            credited = {f"{c.item} {screen.content}": c.position for c in screen.credits}
            assert credited == {texts[key]: place for place, key in enumerate(screen.keys)}
        firsts.add(screens[0].credits[0].item)
    assert len(firsts) == 5


def test_a_choice_has_one_content_and_random_sides(arranger):
    made, texts = arranger({"a": range(40), "b": range(20, 90)}, per_screen=2, same_content=True)
    screens = made.choices({("a", "b"): made.most_choices("a", "b")}, random.Random(0))
    assert sorted(int(screen.content) for screen in screens) == list(range(20, 40))
    for screen in screens:
        (credit,) = screen.credits
        expected = [f"{item} {screen.content}" for item in (credit.item, credit.rival)]
        assert [texts[key] for key in screen.keys] == expected
    assert 4 <= sum(screen.credits[0].item == "a" for screen in screens) <= 16
