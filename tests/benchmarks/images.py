"""Eidolons, and contrast energy and spatial coherence, at the paper's size and at ten times it."""

from functools import partial

from percept_utils import datasets, metrics, stimuli
from tests import plain
from tests.benchmarks.timing import row, side_by_side


def distort(eidolon, image):
    for grain in (1, 3, 5, 7, 10):
        eidolon(image, 3, grain, seed=grain)


def rows():
    for size, rounds in [(350, 9), (1100, 1)]:
        image = datasets.sample_image("chelsea", size).astype(float)
        jobs = [partial(distort, eidolon, image) for eidolon in (stimuli.eidolon, plain.eidolon)]
        ours, theirs = 5 / side_by_side(*jobs, rounds=3 * rounds)
        yield row(f"Eidolon, {size} px", "images a second", ours, "plain SciPy", theirs, 3)
        jobs = [partial(module.lgn_statistics, image) for module in (metrics, plain)]
        ours, theirs = 1 / side_by_side(*jobs, rounds=rounds)
        yield row(f"CE and SC, {size} px", "images a second", ours, "plain SciPy", theirs, 5)
