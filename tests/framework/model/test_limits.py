"""Numbers that floats cannot carry are refused, not turned into a certificate."""

import random
import sys

import numpy as np
import pytest

from bestk_framework import Bounded, InputError, SampleError, Study, current_draw, select_sync
from bestk_framework.plugin import Intervals, Scorer
from bestk_gaussian import Gaussian


def with_penalty(penalty, slot):
    def arm(mean, penalised):
        def sample():
            draw = current_draw()
            if penalised and draw.slot == slot:
                return penalty
            return random.Random(draw.seed).gauss(mean, 1)

        return sample

    return {"a": arm(0, True), "b": arm(0.1, False), "c": arm(0.2, False)}


@pytest.mark.parametrize("options", [{}, {"sigma": 1}, {"drift": True}, {"algorithm": "lucb1"}])
@pytest.mark.parametrize("penalty", [sys.float_info.max, -1e160])
def test_a_huge_sample_ends_the_run_with_its_arms_name(options, penalty):
    with pytest.raises(SampleError, match=r'"a" gave .* too large to compute with') as caught:
        select_sync(with_penalty(penalty, 21), 1, minimize=True, budget=2000, **options)
    assert caught.value.result.status == "failed"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("drift", [False, True])
@pytest.mark.parametrize("slot", [3, 21])
def test_the_largest_sample_allowed_overflows_nothing(drift, slot):
    result = select_sync(with_penalty(1e100, slot), 1, minimize=True, budget=300, drift=drift)
    assert result.status == "budget"


@pytest.mark.parametrize("algorithm", ["bilateral-race", "bilateral"])
@pytest.mark.parametrize(("means", "sigma"), [([3e10, 1e10], 1e-300), ([1e15 + 0.125, 1e15], 1)])
def test_a_mean_too_far_from_zero_for_its_noise_is_refused(algorithm, means, sigma):
    with pytest.raises(SampleError, match="too large to compute with"):
        select_sync(Gaussian(means, sigma), 1, budget=1000, algorithm=algorithm)


@pytest.mark.parametrize("scale", [(1e15, 1e15 + 1), (0, 1e200)])
def test_a_scale_too_far_from_zero_is_refused(scale):
    with pytest.raises(InputError, match="too far from 0"):
        Bounded(*scale)


def test_a_bound_that_is_no_number_certifies_nothing():
    intervals = Intervals(Scorer.of(Bounded(0, 1), 2), 0.1, 0.1)
    intervals.lower[:] = intervals.upper[:] = np.nan
    assert intervals.tolerance(np.array([0]), np.array([1])) == np.inf


@pytest.mark.parametrize("option", [{"minimize": "false"}, {"drift": "no"}, {"delta": 5e-324}])
def test_an_option_that_would_be_misread_is_refused(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} must be"):
        select_sync(Gaussian([1, 0]), 1, **option)


def test_a_study_takes_numpys_numbers(tmp_path):
    with Study.create(tmp_path / "s.bestk", ["a", "b"], k=1, sigma=1, drift=np.True_) as study:
        assert len(study.ask(np.int64(2))) == 2
        with pytest.raises(InputError, match="lease"):
            study.ask(lease=None)
