import runpy


def test_the_file_is_what_its_generator_writes(root, tmp_path):
    runpy.run_path(root / "examples" / "make_scores.py")["main"](tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (root / "examples" / "scores.csv").read_bytes()


def test_the_best_model_is_certified_for_a_quarter_of_all_calls(root, bestk):
    words = ["--scale", "0:1", "--paired", "-k", 1, "--json"]
    result = bestk("run", "replay", root / "examples" / "scores.csv", *words).json
    assert (result["status"], result["selected"]) == ("certified", ["simulated-hazel"])
    assert result["samples"] < result["calls_in_full"] / 4
