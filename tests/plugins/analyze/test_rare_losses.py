"""t-tests on two values, of which the rare one is a loss that outweighs the other."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from bestk_analyze import analyze
from bestk_framework.plugin import Registry

PLUGINS = Registry()


def scores(rows, losses):
    """Against a steady 10, they lead by 1 or lose by 9: level if a tenth are losses."""
    return np.where(np.arange(rows) < losses, 1.0, 11.0)


@pytest.mark.parametrize("rows", [31, 50, 80])
@pytest.mark.parametrize(
    "options",
    [{"k": 1}, {"k": 1, "rater": "none"}, {"versus": "steady", "margin": 1e-6}],
    ids=["paired", "unpaired", "margin"],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_losses_in_a_tenth_of_the_rows_mislead_within_delta(rows, options, sign):
    """This is the fewest losses that are not as rare as δ."""
    losses = binom.ppf(0.05, rows, 0.1)
    frame = sign * pd.DataFrame({"steady": 10.0, "risky": scores(rows, losses)})
    result = analyze(frame, approximate=True, minimize=sign < 0, plugins=PLUGINS, **options)
    assert result.status == "exhausted"
    assert result.arms[1].lower < sign * 10 < result.arms[1].upper


def test_a_lead_that_outweighs_its_rare_losses_is_still_found():
    frame = pd.DataFrame({"steady": 10.0, "risky": scores(200, 4)})
    assert analyze(frame, k=1, plugins=PLUGINS).status == "certified"


@pytest.mark.parametrize("options", [{}, {"margin": 1e-6}])
@pytest.mark.parametrize(("rows", "states"), [(30, "open"), (55, "accepted")])
def test_items_that_never_vary_share_delta(rows, states, options):
    """Each of ten hides a loss in a tenth of 30 rows with a chance of 4%."""
    frame = pd.DataFrame({"steady": 10.0} | {name: scores(rows, 0) for name in "abcdefghij"})
    result = analyze(frame, versus="steady", plugins=PLUGINS, **options)
    assert {arm.state for arm in result.arms[1:]} == {states}


def test_rounding_is_no_second_value():
    base = np.random.default_rng(0).exponential(100, 200)
    frame = pd.DataFrame({f"item {step}": base + step / 10 for step in range(12)})
    assert analyze(frame, order=True, plugins=PLUGINS).status == "certified"
