"""Human masking data, as tidy tables. Contrasts are in dB: 20 log10."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from percept_utils import storage
from percept_utils.datasets.download import fetch

#: RAID's levels of noise whose strength is known, with their PSNR in dB.
RAID_PSNR = {2: 30, 3: 27, 5: 24, 10: 21}


def edge_trials() -> pd.DataFrame:
    """Schmittwilken et al.'s: `intensity` (RMS contrast), `correct`, `participant`, conditions."""
    sessions = [
        pd.read_csv(path, sep="\t").assign(participant=path.parts[-3].rstrip("2"))
        for path in fetch("edges_in_noise")
    ]
    trials = pd.concat(sessions, ignore_index=True).rename(columns={"edge_contrast": "intensity"})
    return trials[["intensity", "correct", "participant", "noise", "edge_width"]]


def foley() -> pd.DataFrame:
    """A Gabor's `threshold` on a grating of contrast `masker` (-inf for none) at `orientation`."""
    (path,) = fetch("classic_masking", "*.csv")
    table = pd.read_csv(path).set_axis(["orientation", "masker", "threshold"], axis=1)
    return table.assign(masker=table["masker"].replace(0, -np.inf))


def gegenfurtner_kiper() -> pd.DataFrame:
    """A Gabor's `threshold` (peak contrast) in noise of RMS contrast `masker`."""
    (path,) = fetch("classic_masking", "*.json")
    lists = json.loads(path.read_text(encoding="utf-8"))
    columns = {"masker": lists["mask_contrast_list"], "threshold": lists["test_contrast_list"]}
    return 20 * np.log10(pd.DataFrame(columns))


def kodak() -> dict[int, Path]:
    """The 24 photographs, by their numbers."""
    return {int(path.stem): path for path in fetch("kodak", "*.png")}


def raid_centres() -> dict[int, list[int]]:
    """The row and column of each Kodak photograph on which RAID's window is centred."""
    corners = pd.read_csv(storage.DATA / "datasets" / "raid_crops.csv", index_col="image")
    return {image: (corner + 454 // 2).tolist() for image, corner in corners.iterrows()}


def raid_responses() -> pd.DataFrame:
    """The perceived difference that noise makes: `image`, `level` (1 to 10), `response`."""
    (path,) = fetch("raid", "responses.csv")
    rows = pd.read_csv(path)
    found = rows["Distorted"].str.extract(r"gn_img_(?P<image>\d+)_level_(?P<level>\d+)").dropna()
    return found.astype(int).assign(response=rows["Response"]).reset_index(drop=True)


def raid_trials() -> pd.DataFrame:
    """Two pairs of noise levels, `a`, `b` and `c`, `d`, and whether the `second` differed more."""
    (path,) = fetch("raid", "answers.csv")
    rows = pd.read_csv(path).query("transformation == 'gaussian_noise'")
    levels = rows.filter(like="distortion_level").set_axis(list("abcd"), axis=1)
    return levels.assign(image=rows["image_id_01"], second=rows["answer"] == 2)
