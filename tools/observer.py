"""A Sphinx extension that makes the stimuli and the schedule of the page "Be the observer"."""

import json
import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from percept_utils import datasets, stimuli
from percept_utils.datasets.photographs import SAMPLES
from percept_utils.stimuli.sessions import INTERVALS
from percept_utils.viewing import Viewing

PAGE = "book/observer"
_GRAINS = (3, 10)


def export(folder: Path) -> None:
    """Write both tasks' images, and their schedule as a script, which works without a server."""
    pictures = {name: datasets.sample_image(name) for names in SAMPLES.values() for name in names}
    plans = [stimuli.schedule(SAMPLES, task, grains=_GRAINS, images_a_type=3) for task in INTERVALS]
    shutil.rmtree(folder, ignore_errors=True)
    table = stimuli.export_session(pd.concat(plans), pictures, folder)
    viewing = Viewing()
    session = {
        "degrees": len(pictures["astronaut"]) / viewing.pixels_per_degree,
        "eccentricity": viewing.eccentricity,
        "trials": json.loads(table.to_json(orient="records")),
    }
    (folder / "session.js").write_text(f"const SESSION = {json.dumps(session)};\n")


def _add_scripts(app: Any, page: str, *_: Any) -> None:
    if page == PAGE:
        export(Path(app.outdir) / "_static" / "session")
        app.add_js_file("session/session.js")
        app.add_js_file("observer.js", loading_method="defer")


def setup(app: Any) -> dict[str, bool]:
    app.connect("html-page-context", _add_scripts, priority=100)
    return {"parallel_read_safe": True}
