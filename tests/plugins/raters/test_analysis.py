"""`analyze` and `plan` on the journal of a study."""

import random

import pytest

from bestk_analyze import analyze

VOICES = "item,content,text\n" + "".join(f"{v},{n},{v}{n}\n" for v in "abc" for n in range(8))


def test_a_studys_journal_gives_the_same_means_and_serves_as_a_pilot(serve, bestk):
    study, rng = serve(VOICES, people=6, session=7), random.Random(0)

    def opinion(text):
        study.let_pass(6)
        return rng.randint(1, 3) + "cba".index(text[0])

    for name in "uvwxyz":
        study.join(name).rate_all(opinion)
    run = study.wait()
    analysis = analyze(study.journal, k=1)
    means = {arm.name: arm.mean for arm in analysis.arms}
    assert means == pytest.approx({arm.name: arm.mean for arm in run.arms})
    assert (analysis.people, analysis.guarantee) == (6, "proven")
    assert not any("missing" in warning for warning in analysis.warnings)

    words = "--versus", "b", "--people", 9, "--limit", 9, "--simulations", 1, "--hourly", 12
    done = bestk("plan", "replay", study.journal, *words, "--json")
    assert done.code == 0, done.err
    plan = done.json
    assert (plan["session"], plan["cost"]) == (7, pytest.approx(plan["minutes"] / 5))
    assert 0.7 <= plan["minutes"] < 1
