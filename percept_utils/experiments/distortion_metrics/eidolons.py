"""Scenes and textures, and the metrics of their Eidolons. The pilot's comparison uses this too."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from percept_utils import images
from percept_utils.datasets.photographs import stand_ins
from percept_utils.experiments.definition import Condition, seed_for
from percept_utils.experiments.result import recorded
from percept_utils.images import Image
from percept_utils.metrics.distances.catalogue import distance_table
from percept_utils.stimuli.display import aperture
from percept_utils.stimuli.eidolons import eidolon
from percept_utils.tables import significant

TYPES = ("scenes", "textures")
SIZE = 350  # px a side
#: Each has its interpolation, and whether the aperture is on. The first is what observers saw.
VARIANTS = {
    "as shown": ("nearest", True),
    "bilinear": ("bilinear", True),
    "no aperture": ("nearest", False),
}
AS_SHOWN = next(iter(VARIANTS))


def sources(kind: str, folder: str | None, count: int, seed: int) -> list[Condition]:
    """Up to `count` random images of a folder or, by default, of the stand-ins of this type."""
    if folder is None:
        sides = recorded("things_and_stuff")[0].tables["images"]
        files = stand_ins("things") | stand_ins("stuff")
        found = {name: files[name] for name in sides["image"][sides["image_condition"] == kind]}
    else:
        found = images.by_name(folder)
    names = np.random.default_rng(seed).permutation(list(found))[:count].tolist()
    return [{"image_condition": kind, "image": name, "file": found[name]} for name in names]


def metrics_of(condition: Condition, seed: int) -> pd.DataFrame:
    """A row for each of the condition's `cells`: a grain, a reach and the number of a draw."""
    interpolation, has_aperture = VARIANTS[condition["variant"]]
    original = images.load(Path(condition["file"]), SIZE)

    def shown(image: Image) -> Image:
        return aperture(image) if has_aperture else image

    def distorted() -> Iterable[Image]:
        for grain, reach, draw in condition["cells"]:
            # The reaches of one grain share a field, so that chance adds nothing between them.
            field = seed_for(seed, condition["image"], float(grain), draw)
            yield shown(eidolon(original, reach, grain, field, interpolation=interpolation))

    values = significant(distance_table(condition["metrics"], shown(original), distorted()))
    cells = pd.DataFrame(condition["cells"], columns=["grain", "reach", "draw"], dtype=float)
    names = {key: condition[key] for key in ("variant", "image_condition", "image")}
    return pd.DataFrame(names | cells[["grain", "reach"]].to_dict("series")).join(values)
