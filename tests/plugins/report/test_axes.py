import pytest

from bestk_report import axes


@pytest.mark.parametrize(
    ("low", "high"),
    [(1, 5), (0, 0), (1, 1), (-3e-12, 2e-12), (1e9, 1e9 + 0.5), (-1e300, 1e300), (0, 5e-324)],
)
def test_any_range_gets_labels_that_are_true_distinct_and_have_room(low, high):
    axis = axes.linear(low, high)
    labels = [label for _, label in axis.labels]
    assert 0 < axis(low) <= axis(high) <= 100
    assert 0 < len(set(labels)) == len(labels)
    assert len("".join(labels)) <= 32
    for value, label in axis.labels:
        assert axis(float(label.replace(",", ""))) == pytest.approx(axis(value), abs=0.1)


@pytest.mark.parametrize("k", [1, 3000, 5999])
def test_the_arms_at_the_boundary_are_wide_enough_to_see_among_thousands(k):
    axis = axes.ranks(6000, k)
    assert axis(k + 0.5) - axis(k - 0.5) > 2
