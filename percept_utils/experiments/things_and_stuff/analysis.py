"""The linear classifier on CE and SC, and the scenes and textures that it selects."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, permutation_test_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from percept_utils.experiments.definition import Tables
from percept_utils.experiments.things_and_stuff.measure import FOLDS, Settings

FEATURES = ["contrast_energy", "spatial_coherence"]


def analyse(tables: Tables, settings: Settings, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    table = tables["statistics"].query("channel == 'luminance'").drop(columns="channel")
    table = table.reset_index(drop=True)
    scaler = StandardScaler().fit(table[FEATURES])
    features, is_thing = scaler.transform(table[FEATURES]), table["kind"] == "things"
    # Balanced, so that the larger set does not draw the boundary past the smaller one.
    classifier = LinearSVC(class_weight="balanced", random_state=seed).fit(features, is_thing)
    is_scene = classifier.predict(features)

    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    options = {"cv": folds, "scoring": "balanced_accuracy"}
    held_out = cross_val_score(classifier, features, is_thing, **options)
    _, null, p = permutation_test_score(
        classifier,
        features,
        is_thing,
        n_permutations=settings.permutations,
        random_state=seed,
        **options,
    )
    weights = classifier.coef_[0] / scaler.scale_
    scores = {
        "accuracy": np.mean(is_scene == is_thing),
        "majority": max(is_thing.mean(), 1 - is_thing.mean()),
        "balanced": balanced_accuracy_score(is_thing, is_scene),
        "cross_validated": held_out.mean(),
        "cross_validated_se": held_out.std(ddof=1) / np.sqrt(FOLDS),
        "null_95": np.quantile(null, 0.95),
        "p": p,
        # A scene is an image for which this line in CE and SC is above 0.
        "intercept": classifier.intercept_[0] - weights @ scaler.mean_,
        **{f"{name}_weight": weight for name, weight in zip(FEATURES, weights, strict=True)},
    }
    yield "classifier", pd.DataFrame([scores])

    table["image_condition"] = np.where(is_scene, "scenes", "textures")
    shuffled = table.sample(frac=1, random_state=seed)
    table["selected"] = shuffled.groupby("image_condition").cumcount() < settings.selected
    yield "images", table
