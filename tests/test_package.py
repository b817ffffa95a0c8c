import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "name", ["stimuli", "images", "datasets", "metrics", "experiments", "plots"]
)
def test_a_subpackage_loads_no_heavy_library(name):
    loaded = python("-c", f"import sys, percept_utils.{name}; print(*sys.modules)").split()
    assert not {"torch", "jax", "timm", "sklearn"} & set(loaded)


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    python("-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path), cwd=ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    program = (
        "from percept_utils import cli, experiments, storage;"
        "assert cli.main('run contrast --scale smoke --network pixels'.split()) == 0;"
        "assert experiments.recorded('contrast'); print(storage.DATA)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = python("-c", program, cwd=tmp_path, env=environment)
    assert output.splitlines()[-1] == str(tmp_path / "site" / "percept_utils" / "data")


def test_names_that_load_late_are_listed():
    from percept_utils import stimuli

    assert {"eidolon", "grating"} <= set(dir(stimuli))
