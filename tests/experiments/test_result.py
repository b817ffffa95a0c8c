import numpy as np
import pandas as pd
import pytest

from percept_utils.experiments import Result

PROVENANCE = {
    "experiment": "contrast",
    "network": None,
    "weights_hash": None,
    "settings": {},
    "seed": 0,
    "inputs_hash": "",
}
TABLE = pd.DataFrame(
    {
        "name": ["0387", "NA", "=1+1", "'=quoted", "-ü,\n", ""],
        "value": [0.1 + 0.2, np.nan, -1e-300, np.inf, 1, 2],
        "count": range(6),
        "kept": [True, False] * 3,
    }
)


def test_a_result_opens_exactly_as_it_was_saved(tmp_path):
    Result({"table": TABLE}, PROVENANCE).save(tmp_path)
    opened = Result.load(tmp_path)
    pd.testing.assert_frame_equal(opened.tables["table"], TABLE, check_exact=True)
    assert opened.provenance == PROVENANCE
    assert "\n'=1+1," in (tmp_path / "table.csv").read_text(encoding="utf-8")


def test_only_the_same_run_is_overwritten(tmp_path):
    for _ in range(2):
        Result({"table": TABLE}, PROVENANCE).save(tmp_path / "run")
    with pytest.raises(FileExistsError, match="other seed"):
        Result({"table": TABLE[:1]}, PROVENANCE | {"seed": 1}).save(tmp_path / "run")
    assert len(Result.load(tmp_path / "run").tables["table"]) == 6
    (tmp_path / "table.csv").write_text("mine")
    with pytest.raises(FileExistsError, match="holds CSV files"):
        Result({"table": TABLE}, PROVENANCE).save(tmp_path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "provenance.json").write_text('{"format": 99}')
    with pytest.raises(ValueError, match="upgrade"):
        Result.load(tmp_path)
