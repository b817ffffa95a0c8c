"""Gratings drawn, passed through a network, and reduced at every stage."""

import numpy as np

from percept_utils import networks, stimuli
from tests.benchmarks import forward
from tests.benchmarks.timing import peak_gb, row, seconds, uncached

CELL = {"contrasts": [0.2], "frequencies": [17]}


def rates(name, network, count):
    gratings = stimuli.random_gratings(0.2, 17, 24)
    bare = forward.bare_rate(name)
    loop = np.nan
    if name == "vgg16":
        loop = 24 / seconds(lambda: forward.hook_loop(name, stimuli.grating(0, 0), gratings))
    return uncached("contrast", network=network, repeats=count, **CELL), bare, loop


def rows():
    for name in ("vgg16", "resnet50", "inception_v3", "vit_b16"):
        is_main, network = name == "vgg16", networks.load(name)
        rounds = [rates(name, network, 100 if is_main else 60) for _ in range(3 if is_main else 1)]
        ours, bare, loop = np.median(rounds, axis=0)
        job, unit = f"contrast, {name}", "stimuli a second"
        if is_main:
            peak = peak_gb(uncached, "contrast", network=name, repeats=250, **CELL)
            yield row(job, unit, ours, forward.BARE, bare, 1.25, peak)
            yield row(job, unit, ours, forward.HOOKS, loop, 2)
        else:
            yield row(job, unit, ours, forward.BARE, bare)
