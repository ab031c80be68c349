import csv
import io

import anyio
import pytest

from bestk_framework import Draw, InputError, select_sync
from bestk_framework.plugin import Settings
from bestk_framework.testing import check_backend
from bestk_live import Commands

pytestmark = pytest.mark.slow

SHORT = ("-k", 1, "--budget", 4, "--retries", 0, "--json")


def run(bestk, command, *options):
    return bestk("run", "command", "--arm", f"a={command}", "--arm", "b=echo 0", *SHORT, *options)


def test_commands_keep_the_contract_of_a_backend():
    check_backend(Commands({"a": "echo $BESTK_SEED", "b": "echo 0"}, shell=True), seeded=True)
    check_backend(Commands({"a": ["true"], "b": "true"}, time=True), minimize=True)


@pytest.mark.parametrize(
    "printed",
    [
        r"7\n2.5\n",
        "2.5",
        r"  2.5 \r\n\r\n\n",
        r"10%%\r90%%\r2.5\n",
        r"\357\273\2772.5\n",
        r"\377\376 not text\n25e-1\n",
    ],
)
def test_the_sample_is_the_last_line_printed(bestk, printed):
    assert run(bestk, f"printf '{printed}'").json["arms"][0]["mean"] == 2.5


def test_a_command_may_print_more_than_a_pipe_holds_on_both_streams(bestk):
    outcome = run(bestk, "seq 100000 >&2; seq 100000", "--shell")
    assert outcome.json["arms"][0]["mean"] == 100000


def test_a_command_that_reads_its_input_is_not_kept_waiting(bestk):
    assert run(bestk, "wc -c").json["arms"][0]["mean"] == 0


def test_a_command_learns_its_arm_slot_and_seed(bestk, tmp_path):
    command = 'echo "$BESTK_ARM $BESTK_SLOT $BESTK_SEED" >> seen; echo 1'
    run(bestk, command, "--shell", "--seed", 7, "--concurrency", 1)
    assert (tmp_path / "seen").read_text().splitlines()[:2] == [
        f"a {slot} {Draw('a', slot, 7).seed}" for slot in (0, 1)
    ]


def test_there_is_no_shell_unless_it_is_asked_for(bestk, tmp_path):
    outcome = run(bestk, "true ; touch made", "--time", "--minimize")
    assert not (tmp_path / "made").exists()
    assert "--shell" in outcome.json["warnings"][0]
    assert run(bestk, "true ; touch made", "--time", "--minimize", "--shell").json["warnings"] == []
    assert (tmp_path / "made").exists()


def test_quoted_shell_syntax_draws_no_warning(bestk):
    assert run(bestk, "sh -c 'true; echo $BESTK_SLOT'").json["warnings"] == []


def test_timed_commands_run_one_at_a_time(bestk):
    alone = "mkdir busy && sleep {} && rmdir busy"
    arms = ["--arm", "slow=" + alone.format(0.5), "--arm", "fast=" + alone.format(0.01)]
    result = bestk("run", "command", *arms, "--shell", "--time", "--minimize", *SHORT).json
    assert (result["status"], result["selected"]) == ("budget", ["fast"])
    assert result["arms"][0]["mean"] >= 0.5


@pytest.mark.parametrize(
    ("options", "warning"),
    [({}, "slowest"), ({"minimize": True, "concurrency": 2}, "side by side")],
)
def test_doubtful_ways_of_timing_draw_a_warning(options, warning):
    result = select_sync(Commands({"a": "true", "b": "true"}, time=True), 1, budget=2, **options)
    assert [warning in text for text in result.warnings] == [True]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo 1; echo disk full >&2; exit 3", "exit status 3: disk full"),
        ("kill -KILL $$", "signal 9"),
        ("echo 0,5", "'0,5', not a number"),
        ("true", "printed nothing"),
        ("echo nan", "not a finite number"),
    ],
)
def test_a_failing_command_ends_the_run_with_its_name_and_the_cause(bestk, command, cause):
    outcome = run(bestk, command, "--shell")
    assert (outcome.code, outcome.json["status"]) == (1, "failed")
    assert 'Arm "a"' in outcome.err
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        ("echo 1", "NAME=COMMAND"),
        ("=echo 1", "NAME=COMMAND"),
        ("a=", "has no command"),
        ("a=echo 'open", "No closing quotation"),
        ("a=no-such-program", '"no-such-program" was not found'),
        ("a=./plain.sh", "Make the file executable"),
        ("a=runs.sh", "Write it as ./runs.sh"),
        ("b=echo 2", "Duplicate"),
    ],
)
def test_a_bad_arm_is_refused_before_anything_runs(bestk, tmp_path, arm, message):
    (tmp_path / "plain.sh").touch(0o644)
    (tmp_path / "runs.sh").touch(0o755)
    outcome = bestk("run", "command", "--arm", "b=touch ran", "--arm", arm, *SHORT)
    assert outcome.code == 2
    assert message in outcome.err
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("commands", "options"),
    [
        (["ls"], {}),
        ({"a": 3}, {}),
        ({"a": ["ls"]}, {"shell": True}),
        ({"a": "ls"}, {"warmup": -1}),
        ({"a": "ls"}, {"accept_status": "1"}),
        ({"a": "ls"}, {"prepare": "no-such-program"}),
    ],
)
def test_commands_of_the_wrong_type_are_refused(commands, options):
    with pytest.raises(InputError):
        Commands(commands, **options)


def test_resuming_runs_no_stored_sample_again(bestk, tmp_path):
    run(bestk, "echo $BESTK_SLOT | tee -a seen", "--shell", "--journal", "run.db")
    assert bestk("resume", "run.db", "--budget", 10, "--json").json["samples"] == 10
    rows = csv.DictReader(io.StringIO(bestk("export", "run.db").out))
    slots = sorted(row["slot"] for row in rows if row["arm"] == "a")
    assert sorted((tmp_path / "seen").read_text().split()) == slots


@pytest.mark.parametrize(
    "change",
    [("echo 2",), ("echo 1", "--time"), ("echo 1", "--shell"), ("echo 1", "--prepare", "true")],
)
def test_a_changed_command_refuses_to_resume(bestk, change):
    run(bestk, "echo 1", "--journal", "run.db")
    outcome = run(bestk, *change, "--journal", "run.db")
    assert outcome.code == 2
    assert "changed" in outcome.err


def test_the_same_commands_resume_in_any_order(tmp_path):
    options = {"k": 1, "journal": tmp_path / "run.db"}
    select_sync(Commands({"a": "echo 1", "b": "echo 2"}), budget=2, **options)
    result = select_sync(Commands({"b": "echo  2", "a": ["echo", "1"]}), budget=4, **options)
    assert [(arm.name, arm.mean) for arm in result.arms] == [("a", 1), ("b", 2)]


def test_commands_without_the_later_options_keep_the_fingerprint_of_format_1():
    async def fingerprint():
        async with Commands({"a": "echo 1", "b": "echo 2"}).open(Settings(k=1)) as arms:
            return arms.fingerprint

    assert (
        anyio.run(fingerprint) == "15a0452e021a473211f90d972298c68245f4aa376c434659983490ae8fc5150d"
    )


def test_warm_up_runs_come_first_and_do_not_count(bestk, tmp_path):
    outcome = run(bestk, "echo $BESTK_SLOT | tee -a seen", "--shell", "--warmup", 2, "--sigma", 9)
    seen = [int(slot) for slot in (tmp_path / "seen").read_text().split()]
    assert seen[:2] == [-2, -1]
    assert outcome.json["arms"][0]["mean"] == sum(seen[2:]) / len(seen[2:])


@pytest.mark.parametrize(("command", "cause"), [("false", "status 1"), ("sleep 9", "timeout")])
def test_a_warm_up_that_fails_ends_the_run_with_the_cause(bestk, command, cause):
    outcome = run(bestk, command, "--warmup", 1, "--timeout", 0.5)
    assert outcome.code == 1
    assert 'Arm "a" failed in its warm-up' in outcome.err
    assert cause in outcome.err


def test_the_preparation_comes_before_every_run_and_is_not_timed(bestk):
    arms = ["--arm", "a=rmdir a", "--arm", "b=rmdir b", "--time", "--minimize", "--warmup", 1]
    prepare = ["--prepare", "sh -c 'mkdir $BESTK_ARM; sleep 0.3'"]
    result = bestk("run", "command", *arms, *prepare, *SHORT).json
    assert result["status"] == "budget"
    assert min(arm["mean"] for arm in result["arms"]) < 0.3


def test_a_failing_preparation_is_named_whatever_status_is_accepted(bestk):
    outcome = run(bestk, "echo 1", "--prepare", "false", "--accept-status", 1)
    assert "the command of --prepare ended with exit status 1" in outcome.json["error"]


def test_an_exit_status_can_be_accepted_as_the_error_suggests(bestk):
    grep = "grep -c needle /dev/null"
    assert "--accept-status 1" in run(bestk, grep).json["error"]
    assert run(bestk, grep, "--accept-status", 1).json["arms"][0]["mean"] == 0
    assert run(bestk, grep, "--accept-status", 2).json["status"] == "failed"


def test_the_arms_of_a_row_get_one_seed_and_its_case_as_it_stands(bestk, tmp_path):
    cases = ["plain", "$(touch made); 'x' \\n", "評価 *"]
    (tmp_path / "cases.txt").write_text("\n".join(cases), encoding="utf-8")
    command = 'printf "%s %s\\n" $BESTK_SEED "$BESTK_CASE" >> $BESTK_ARM; echo 1'
    arms = ["--arm", f"a={command}", "--arm", f"b={command}", "--shell", "--scale", "0:1"]
    assert bestk("run", "command", *arms, "--cases", "cases.txt", "-k", 1).code == 0
    a, b = (sorted((tmp_path / arm).read_text("utf-8").splitlines()) for arm in "ab")
    assert a == b
    assert sorted(line.partition(" ")[2] for line in a) == sorted(cases)
    assert not (tmp_path / "made").exists()


def test_a_case_that_is_not_text_comes_as_json():
    commands = Commands({"a": 'echo "$BESTK_CASE" | tr -d "[]"', "b": "echo 0"}, shell=True)
    assert select_sync(commands, 1, cases=[[3], 5], scale="0:9").arms[0].mean == 4


@pytest.mark.parametrize("case", ["a\0b", "x" * 200_000, object()], ids=["nul", "long", "object"])
def test_a_case_that_no_command_can_get_is_refused_before_anything_runs(case):
    with pytest.raises(InputError, match="BESTK_CASE"):
        select_sync(Commands({"a": "echo 1", "b": "echo 0"}), 1, cases=["fine", case])


def test_a_command_scores_a_batch_of_cases_in_one_run(bestk, tmp_path):
    (tmp_path / "cases.txt").write_text("".join(f"café {n} $(x)\n" for n in range(64)), "utf-8")
    arms = ["--arm", "odd=tee -a seen | awk '{print $2 % 2}'; echo >> runs"]
    arms += ["--arm", "none=sed 's/.*/0/'", "--shell", "--batch", 16, "--warmup", 1]
    result = bestk(
        "run", "command", *arms, "--cases", "cases.txt", "--scale", "0:1", "-k", 1, "--json"
    ).json
    assert (result["status"], result["selected"]) == ("certified", ["odd"])
    seen = (tmp_path / "seen").read_text("utf-8").splitlines()
    assert seen[0] == "café 0 $(x)"
    assert len(set(seen[1:])) == result["arms"][0]["samples"]
    assert len(seen) - 1 == 16 * (len((tmp_path / "runs").read_text()) - 1)


def test_a_batch_with_no_list_gets_seeds_and_may_be_longer_than_a_pipe():
    commands = Commands({"a": "cat", "b": "sed 's/^/-/'"}, batch=5000)
    check_backend(commands, seeded=True)
    assert select_sync(commands, 1).samples == 10_000


def test_a_line_that_is_no_number_fails_its_case_alone_and_a_missing_one_is_an_error(bestk):
    commands = Commands({"a": "sed 's/1/too long/'", "b": "cat"}, batch=4)
    result = select_sync(commands, 1, cases=range(4), scale="0:3", retries=0)
    assert "on case 2: CommandError: it printed 'too long'" in result.error
    outcome = bestk("run", "command", "--arm", "a=sed 1d", "--arm", "b=cat", "-k", 1, "--batch", 4)
    assert outcome.code == 1
    assert "printed 3 lines for a batch of 4" in outcome.err


def test_what_cannot_go_in_a_batch_is_refused():
    with pytest.raises(InputError, match="line break"):
        select_sync(Commands({"a": "cat", "b": "cat"}, batch=4), 1, cases=["two\nlines"])
    with pytest.raises(InputError, match="cannot go with --batch"):
        Commands({"a": "cat"}, batch=4, time=True)
