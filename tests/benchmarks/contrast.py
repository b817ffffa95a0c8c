"""Gratings drawn, passed through a network, and reduced at every stage."""

from percept_utils import stimuli
from tests import mixes
from tests.benchmarks.forward import SCALE, against_bare, against_hooks, evenly


def rows():
    grid = mixes.conditions("contrast", SCALE, "")
    mix = evenly(grid, 9)
    paper = mixes.one_of_each("contrast", "paper", "")
    job = f"contrast at {SCALE} scale"
    found = against_bare(job, "contrast", "vgg16", mix, 1.25, peak=paper)
    yield found
    gratings = stimuli.random_gratings(0.2, 17, 12)
    yield against_hooks(found, "vgg16", stimuli.grating(0, 0), gratings, 2)
    # So near its target that only the whole run, in many turns, rises above the machine's drift.
    yield against_bare(job, "contrast", "resnet50", grid, 1, turns=14)
    yield against_bare(job, "contrast", "inception_v3", mix)
    yield against_bare(job, "contrast", "vit_b16", mix[::3])
