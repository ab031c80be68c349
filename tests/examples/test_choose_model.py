import runpy

import pytest

pytest.importorskip("sklearn")


def test_the_best_classifier_is_found_on_shared_splits(root):
    result = runpy.run_path(root / "examples" / "choose_model.py", run_name="__main__")["result"]
    assert (result.status, result.rows, result.guarantee) == ("certified", "cases", "approximate")
    assert result.selected == ["linear discriminant"]
