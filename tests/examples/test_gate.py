import os
import shutil
import subprocess
import sys
from pathlib import Path


def test_the_recipe_passes_an_equal_change_and_fails_a_worse_one(root, tmp_path):
    gate = shutil.copytree(root / "examples" / "gate", tmp_path / "gate")
    (tmp_path / "questions.txt").write_text("".join(f"question {i}\n" for i in range(1000)))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def status(*command, regression=0):
        environment = os.environ | {"PATH": path, "REGRESSION": str(regression)}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True
        ).returncode

    assert status(gate / "nightly.sh") == 0
    assert status(gate / "pull_request.sh") == 0
    assert "`new` is no more than 0.02 worse than `main`" in (tmp_path / "gate.md").read_text()
    assert status(gate / "pull_request.sh", regression=0.5) == 3
    assert "| `question " in (tmp_path / "gate.md").read_text()
    pytest = sys.executable, "-m", "pytest", "-q", gate / "test_gate.py"
    assert (status(*pytest), status(*pytest, regression=0.5)) == (0, 1)
