"""Recorded results must be what the code gives today."""

import numpy as np
import pandas as pd
import pytest

from percept_utils import experiments, networks, storage
from percept_utils.experiments.catalogue import CONTEXT_TASKS, module_of


def runs(*names):
    folders = [f for name in names for f in sorted(storage.DATA.glob(f"results/{name}/*"))]
    return pytest.mark.parametrize("folder", folders, ids=lambda f: f"{f.parent.name}/{f.name}")


def rerun(recorded, **narrower):
    made = recorded.provenance
    options = {"network": made["network"], "seed": made["seed"], **made["settings"], **narrower}
    result = experiments.run(made["experiment"], **options)
    assert result.provenance["weights_hash"] == made["weights_hash"]
    return result


def assert_slice_agrees(recorded, result, table, keys, rtol, atol=0):
    new = result.tables[table]
    old = new[keys].merge(recorded.tables[table], how="left")
    for column in new.select_dtypes(float):
        np.testing.assert_allclose(new[column], old[column], rtol, atol, err_msg=column)


@runs("contrast")
def test_a_cell_of_each_contrast_run(folder, no_data):
    recorded = experiments.Result.load(folder)
    # Every stage where that is quick, and the first few of the largest run.
    is_large = recorded.settings["repeats"] > 24
    layers = networks.load(recorded.network).layers[:3] if is_large else []
    result = rerun(recorded, contrasts=[0.5], frequencies=[7], layers=layers)
    assert_slice_agrees(
        recorded, result, "response", ["contrast", "frequency", "layer"], 0.01, 1e-9
    )


@runs(*CONTEXT_TASKS)
def test_a_condition_of_each_context_run(folder, monkeypatch):
    recorded = experiments.Result.load(folder)
    measure = module_of(recorded.provenance["experiment"], "measure")
    every = measure.conditions
    monkeypatch.setattr(measure, "conditions", lambda *arguments: every(*arguments)[:2])
    is_large = recorded.settings["samples"] > 48 or recorded.network == "gabor"
    first_layers = recorded.tables["layers"]["layer"].unique()[:2].tolist()
    result = rerun(recorded, layers=first_layers if is_large else [])
    keys = ["size", "jitter", "location", "context", "layer"]
    assert_slice_agrees(recorded, result, "layers", keys, 0.01, 1e-4)


@runs("masking")
def test_a_masker_of_each_masking_run(folder, data):
    data("classic_masking"), data("kodak")
    recorded = experiments.Result.load(folder)
    sets = recorded.settings["sets"] if recorded.network == "pixels" else None
    result = rerun(recorded, sets=sets or recorded.settings["sets"][-1:], items=1, scales=[100])
    assert_slice_agrees(
        recorded, result, "predictions", ["set", "item", "stratum", "predictor"], 0.01
    )


@runs("things_and_stuff")
def test_some_images_of_things_and_stuff(folder, data):
    data("things"), data("stuff")
    recorded = experiments.Result.load(folder)
    result = rerun(recorded, images=5, permutations=20)
    assert_slice_agrees(recorded, result, "statistics", ["kind", "image", "channel"], 0.005, 1e-6)


@runs("distortion_metrics")
def test_a_pair_of_each_type_in_distortion_metrics(folder, data):
    data("things"), data("stuff")
    recorded = experiments.Result.load(folder)
    result = rerun(recorded, images=1, variant_images=0, reaches=[4], grains=[3])
    keys = ["variant", "image", "grain", "reach"]
    assert_slice_agrees(recorded, result, "values", keys, 0.01, 1e-6)


@runs("metric_comparison")
def test_a_pair_of_each_set_in_the_metric_comparison(folder, data):
    data("letter_distortion"), data("things"), data("stuff"), data("eidolon_pilot")
    recorded = experiments.Result.load(folder)
    measure = module_of("metric_comparison", "measure")
    settings = measure.Settings(**recorded.settings)
    letter, *_, pilot = measure.conditions(settings, 0)
    for condition, keys in [
        (letter, ["image"]),
        (pilot | {"cells": pilot["cells"][5:6]}, ["image", "grain", "reach"]),
    ]:
        result = measure.instrument(settings, None)(condition, 0)
        assert_slice_agrees(recorded, result, *result.tables, keys, 0.01, 1e-6)


@runs("contrast", *CONTEXT_TASKS, "thresholds", "distortion_metrics")
def test_derived_tables_follow_from_the_measured_ones(folder, data):
    data("contrast_matching")
    recorded = experiments.Result.load(folder)
    name, seed = recorded.provenance["experiment"], recorded.provenance["seed"]
    settings = module_of(name, "measure").Settings(**recorded.settings)
    for table, again in module_of(name, "analysis").analyse(recorded.tables, settings, seed):
        pd.testing.assert_frame_equal(again, recorded.tables[table], check_dtype=False)
