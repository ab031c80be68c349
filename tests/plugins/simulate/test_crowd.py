import numpy as np
import pytest

from bestk_framework import Bounded, InputError
from bestk_framework.plugin import Row
from bestk_simulate.planning.crowd import PeoplePilot


def pilot_rows(people, taste, each=4):
    """Harshness and contents vary far more than the noise, and must both cancel."""
    rng, contents = np.random.default_rng(0), np.tile(np.arange(each), 3)
    arms, rows = np.arange(3).repeat(each), []
    for _ in range(people):
        liking = rng.normal(np.array([55, 50, 45]) + rng.normal(0, 8), taste)
        rows.append(Row(arms, rng.normal(liking[arms] + 5 * (contents % 2), 2), contents))
    return rows


@pytest.mark.parametrize("taste", [0, 2])
def test_more_ratings_from_one_person_remove_noise_but_not_taste(taste):
    crowd = PeoplePilot(pilot_rows(300, taste), 3, Bounded(0, 100)).crowd(np.random.default_rng(0))
    people = np.array([crowd.person(np.array([10, 10, 0])).values for _ in range(400)])
    differences = people[:, :10].mean(axis=1) - people[:, 10:].mean(axis=1)
    assert differences.mean() == pytest.approx(5, abs=0.5)
    assert differences.var() == pytest.approx(2 * (taste**2 + 4 / 10), rel=0.25)


def test_a_harsh_person_does_not_count_against_the_items_that_they_rated():
    kind = Row(np.array([0, 1]), np.array([8.0, 9.0]), np.zeros(2, dtype=int))
    harsh = Row(np.array([1, 2]), np.array([1.0, 2.0]), np.zeros(2, dtype=int))
    crowd = PeoplePilot([kind, harsh] * 9, 3, Bounded(0, 10)).crowd(np.random.default_rng(0))
    assert np.diff(crowd.means) == pytest.approx([1, 1], abs=0.05)


def test_an_item_is_skipped_as_often_as_in_the_pilot():
    rows = pilot_rows(40, 0, each=1)
    for row in rows[::2]:
        row.values[2] = np.nan
    crowd = PeoplePilot(rows, 3, None).crowd(np.random.default_rng(0))
    skips = np.isnan([crowd.person(np.ones(3, dtype=int)).values for _ in range(200)]).mean(axis=0)
    assert skips == pytest.approx([0, 0, 0.5], abs=0.1)


def test_a_pilot_with_one_rating_a_person_is_refused():
    rows = [Row(np.array([i % 2]), np.array([float(i)]), np.array([0])) for i in range(9)]
    with pytest.raises(InputError, match="several items"):
        PeoplePilot(rows, 2, None)
