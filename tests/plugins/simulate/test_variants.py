import pytest

from bestk_framework import InputError
from bestk_framework.plugin import Registry
from bestk_simulate.comparing.variants import variant_options


@pytest.mark.parametrize(
    ("variant", "options"),
    [
        ("lucb++", {"algorithm": "lucb++", "use": {}}),
        ("paper", {"subroutines": "paper", "use": {}}),
        ("estimate=paper, eliminate = paper", {"use": {"estimate": "paper", "eliminate": "paper"}}),
        (
            "paper,partition=sequential,parallel-simulation",
            {
                "subroutines": "paper",
                "use": {"partition": "sequential"},
                "parallel_simulation": True,
            },
        ),
    ],
)
def test_a_variant_is_an_algorithm_a_set_or_a_mix(variant, options):
    assert variant_options(variant, Registry()) == options


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ("lucb", r"lucb\+\+.*Sets: paper, sequential"),
        ("", "no algorithm"),
        ("median-elimination", "partition=sequential"),
        ("lucb1,uniform", "a --variant of its own"),
    ],
)
def test_a_bad_variant_is_refused_with_the_way_to_write_one(variant, message):
    with pytest.raises(InputError, match=message):
        variant_options(variant, Registry())
