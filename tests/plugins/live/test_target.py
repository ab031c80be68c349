import pytest

from bestk_framework.testing import check_backend
from bestk_live.target import Target

ARMS = """
    import random
    from bestk_framework import current_draw
    from bestk_gaussian import Gaussian

    print("loading")

    def plain():
        return float(random.Random(current_draw().seed).random() < 0.9)

    async def awaited():
        return 0.0

    class Arm:
        def __init__(self, name, function):
            self.name, self.sample = name, function

    arms = {"0": plain, "1": awaited}
    other = dict(arms)
    objects = [Arm(*pair) for pair in arms.items()]
    backend = Gaussian([0.9, 0])
    plain.nested = arms
    number = 3
"""


def test_a_target_keeps_the_contract_of_a_backend(module, tmp_path):
    check_backend(Target(f"{tmp_path / module(ARMS)}.py:arms"), seeded=True)


@pytest.mark.parametrize(
    "target", ["{}:arms", "{}.py:arms", "./{}.py:objects", "{}:backend", "{}:plain.nested"]
)
def test_a_target_names_anything_that_select_takes(bestk, module, target):
    result = bestk("run", "python", target.format(module(ARMS)), "-k", 1, "--json").json
    assert (result["status"], result["selected"]) == ("certified", ["0"])


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("{}", "must be MODULE:NAME"),
        ("{}:", "must be MODULE:NAME"),
        ("{}:arm", 'has no "arm". Did you mean arms'),
        ("{}:plain", "is a function"),
        ("{}:number", "not int"),
        ("absent.inner:arms", 'no module "absent.inner"'),
        ("absent.py:arms", "no such Python file"),
        ("random.py:arms", 'another module is called "random"'),
        ("random:arms", 'another module is called "random"'),
    ],
)
def test_a_wrong_target_is_explained(bestk, module, tmp_path, target, message):
    (tmp_path / "random.py").write_text("arms = {}")
    outcome = bestk("run", "python", target.format(module(ARMS)), "-k", 1)
    assert outcome.code == 2
    assert message in outcome.err


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import absent_package", "No module named 'absent_package'"),
        ("arms = {", "line 1"),
        ("raise SystemExit('Set a key.')", "Set a key."),
    ],
)
def test_a_module_that_cannot_be_imported_is_bad_input(bestk, module, source, cause):
    outcome = bestk("run", "python", f"{module(source)}:arms", "-k", 1)
    assert outcome.code == 2
    assert cause in outcome.err


def test_a_failed_run_goes_on_from_another_folder_once_its_code_is_mended(
    bestk, module, tmp_path, monkeypatch
):
    name = module(ARMS.replace("return 0.0", "return 1 / 0"))
    options = ("-k", 1, "--retries", 0, "--journal", "run.db")
    assert bestk("run", "python", f"{name}.py:arms", *options).code == 1
    module(ARMS)
    monkeypatch.chdir(tmp_path.parent)
    assert bestk("resume", tmp_path / "run.db", "--json").json["status"] == "certified"


def test_another_target_with_the_same_arm_names_refuses_to_resume(bestk, module):
    name, options = module(ARMS), ("-k", 1, "--budget", 4, "--journal", "run.db")
    bestk("run", "python", f"{name}:arms", *options)
    assert bestk("run", "python", f"{name}.py:arms", *options).code == 0
    assert bestk("run", "python", f"{name}:other", *options).code == 2


JUDGED = """
    from bestk_framework import Duels

    arms = {"long": lambda case: float(len(case) > 2), "short": lambda case: float(len(case) < 3)}
    duels = Duels(list(arms), lambda a, b, case="long": (1 + arms[a](case) - arms[b](case)) / 2)
"""


@pytest.mark.parametrize(("name", "listed"), [("arms", True), ("duels", True), ("duels", False)])
def test_functions_and_a_judge_get_their_cases_from_a_file_and_resume(
    bestk, module, tmp_path, name, listed
):
    (tmp_path / "cases.txt").write_text("".join(f"case {i}\n" for i in range(40)) + "no\n")
    options = ["--cases", "cases.txt"] * listed + ["--scale", "0:1"] * (name == "arms")
    options += ["-k", 1, "--budget", 4, "--journal", "run.db", "--json"]
    assert bestk("run", "python", f"{module(JUDGED)}:{name}", *options).json["samples"] == 4
    result = bestk("resume", "run.db", "--budget", 100, "--json").json
    assert (result["status"], result["selected"]) == ("certified", ["long"])
