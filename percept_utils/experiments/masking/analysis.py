"""Tables 1 to 5 and the numbers behind Figs. 1 and 4 to 6, for each set of maskers."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from percept_utils.experiments import cache
from percept_utils.experiments.curves import first_crossing, interpolate, safe_log
from percept_utils.experiments.definition import Tables
from percept_utils.experiments.masking import predictors, scoring
from percept_utils.experiments.masking.measure import Settings
from percept_utils.experiments.masking.patch_files import find_patches, read_thresholds
from percept_utils.experiments.masking.people import people, raid_ceiling
from percept_utils.experiments.masking.predictors import CASE, HEADLINE
from percept_utils.experiments.masking.sets import OWN

Parts = Iterator[tuple[str, pd.DataFrame]]
ALL_STAGES = "all stages"


def analyse(tables: Tables, settings: Settings, seed: int) -> Parts:
    parts = defaultdict(list)
    for name in tables["levels"]["set"].unique():
        for title, table in _one_set(name, tables, settings, seed):
            parts[title].append(table.assign(set=name)[["set", *table.columns]])
    for title, pieces in parts.items():
        yield title, pd.concat(pieces, ignore_index=True)


def _one_set(name: str, tables: Tables, settings: Settings, seed: int) -> Parts:
    levels, statistics = (tables[t][tables[t]["set"] == name] for t in ("levels", "statistics"))
    predicted = predictors.variants(name, levels, statistics)
    yield "predictions", predicted.melt(var_name="predictor", ignore_index=False).reset_index()
    statistics = statistics[statistics["scale"] == settings.scales[0]]
    yield "clipping", statistics.groupby("level", as_index=False)["clipped"].mean()
    items = list(statistics["item"].unique())
    if len(items) < scoring.FEWEST_ITEMS:
        return
    agreement = predicted.rank().corrwith(predicted[HEADLINE].rank())
    yield "robustness", agreement.rename("srocc").rename_axis("predictor").reset_index()
    human = _human(name, settings)
    if human is None:
        return

    cases = pd.MultiIndex.from_product([human["stratum"].unique(), items]).swaplevel()
    human = human.set_index(CASE).reindex(cases.set_names(CASE))

    def as_array(table: pd.DataFrame) -> NDArray:
        """columns x strata x items"""
        return table.reindex(cases).to_numpy(float).T.reshape(table.shape[1], -1, len(items))

    sign = 1 if name == "raid" else -1  # a lower threshold is a more visible target
    (seen,) = sign * as_array(human[["human"]])

    def scored(table: pd.DataFrame, key: str) -> pd.DataFrame:
        pairs = zip(table.columns, as_array(table), strict=True)
        return pd.DataFrame({key: title, **scoring.scores(x, seen, seed)} for title, x in pairs)

    yield "scores", scored(predicted, "predictor").assign(items=len(items))
    by_scale = {s: predictors.by_layer(name, t) for s, t in levels.groupby("scale", sort=False)}
    for scale, layers in by_scale.items():
        yield "layer_scores", scored(layers, "layer").assign(scale=scale)
    stages = by_scale[settings.scales[0]].drop(columns="data", errors="ignore")
    if stages.shape[1] > 1:
        choice = scoring.best_of(as_array(stages), seen, seed)
        best = int(choice.pop("best"))
        place = {"layer": stages.columns[best], "depth": best / (stages.shape[1] - 1)}
        yield "best_layer", pd.DataFrame([place | choice])
    if kernels := _kernels(name, tables, settings.scales[0]):
        rows = [{"layer": k, **scoring.best_of(x[:, None], seen, seed)} for k, x in kernels.items()]
        yield "kernel_scores", pd.DataFrame(rows).rename(columns={"best": "kernel"})

    change = as_array(predicted[[HEADLINE]])[0]
    fitted = sign * scoring.line(change, seen)
    brightness = statistics.groupby("item", sort=False)["mean_value"].mean()
    fits = human.assign(change=change.ravel(), predicted=fitted.ravel()).reset_index()
    fits = fits.eval("residual = predicted - human").join(brightness, "item")
    yield "fits", fits
    if name in ("raid", OWN) and brightness.nunique() > 1:
        test = stats.pearsonr(brightness, fits.groupby("item", sort=False)["residual"].mean())
        yield "luminance", pd.DataFrame([{"r": test.statistic, "p": test.pvalue}])
    if name == "raid":
        yield from cache.remembered(raid_ceiling).items()
    if name in ("foley", "gegenfurtner_kiper"):
        main = levels[levels["scale"] == settings.scales[0]]
        yield "iso_output", _iso_output(main, fits["human"].iloc[0])


def _human(name: str, settings: Settings) -> pd.DataFrame | None:
    if name != OWN:
        return None if name == "kodak" else people(name)
    if settings.thresholds is None:
        return None
    thresholds = read_thresholds(settings.thresholds, find_patches(str(settings.patches)))
    return pd.DataFrame({"item": thresholds.index, "stratum": "", "human": thresholds.to_numpy()})


def _kernels(name: str, tables: Tables, scale: int) -> dict[str, NDArray]:
    """For each stage that has kernels, their change: kernels x items."""
    conditions = tables["statistics"][["set", "item", "scale"]].drop_duplicates()
    counts = tables["_stages"].drop_duplicates().query("kernels > 0")
    values = tables["_kernels"]["change"].to_numpy().reshape(len(conditions), -1)
    own = values[(conditions["set"] == name) & (conditions["scale"] == scale)].T
    return dict(zip(counts["layer"], np.split(own, counts["kernels"].cumsum()), strict=False))


def _iso_output(levels: pd.DataFrame, anchor: float) -> pd.DataFrame:
    """The level at which each layer changes as much as at the first masker's human threshold."""
    curves = levels.pivot_table("change", ["item", "level"], "layer", sort=False)
    curves[ALL_STAGES] = predictors.over_stages(curves)
    items, steps = levels["item"].unique(), levels["level"].unique()
    rows = []
    for layer, column in curves.items():
        outputs = safe_log(column.unstack().loc[items, steps].to_numpy())
        criterion = interpolate(anchor, steps, outputs[0])
        rows += [
            {"layer": layer, "item": item, "threshold": first_crossing(criterion, steps, output)}
            for item, output in zip(items, outputs, strict=True)
        ]
    return pd.DataFrame(rows)
