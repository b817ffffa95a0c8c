"""A reader's own folder of patches, and their thresholds."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath

import pandas as pd

from percept_utils import images
from percept_utils.experiments.masking.sets import Items
from percept_utils.sheets import read_sheet
from percept_utils.stimuli.masked_patches import check_patch

MAX_PATCHES = 5000


def find_patches(folder: str) -> dict[str, Path]:
    files = images.by_name(folder)
    if len(files) > MAX_PATCHES:
        raise ValueError(f"{folder} holds {len(files):,} images; the limit is {MAX_PATCHES:,}.")
    return files


def read_patches(folder: str, thresholds: str | None) -> Items:
    """Check every file now, and not hours into the run."""
    files = find_patches(folder)
    if thresholds is not None:
        read_thresholds(thresholds, files)
    for file in files.values():
        patch = images.load(file)
        try:
            check_patch(patch)
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
    return {name: {"file": file} for name, file in files.items()}


def read_thresholds(path: str, patches: Collection[str]) -> pd.Series:
    """dB by patch, from the columns `patch` and `threshold`. A name may lack folder and suffix."""
    sheet = read_sheet(Path(str(path)).expanduser(), ["patch", "threshold"])
    meanings = defaultdict(set)
    for name in patches:
        file = PurePosixPath(name.casefold())
        for spelling in (str(file), str(file.with_suffix("")), file.name, file.stem):
            meanings[spelling].add(name)
    written = sheet.column("patch")
    found = written.map(
        lambda name: {name} if name in patches else meanings[name.replace("\\", "/").casefold()]
    )
    sheet.refuse(written, found.map(len) == 0, "is no image in the folder of patches")
    sheet.refuse(written, found.map(len) > 1, "fits several images; give its folder and suffix")
    names = found.map(min)
    sheet.refuse(written, names.duplicated(), "appears twice; give one mean for each patch")
    cells = sheet.column("threshold")
    sheet.refuse(written, cells == "", "has no threshold")
    if missing := sorted(set(patches) - set(names)):
        others = f", nor for {len(missing) - 1} more" if missing[1:] else ""
        raise ValueError(f"{path} has no threshold for the patch {missing[0]}{others}.")
    return sheet.numbers(cells).set_axis(names)
