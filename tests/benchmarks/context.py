"""Context stimuli drawn, passed through VGG-16, and turned into information at every stage."""

from percept_utils import networks
from tests.benchmarks import forward
from tests.benchmarks.timing import peak_gb, row, uncached

# Every size. The jitters span the grid's, and the centre is the slowest location.
GRIDS = {
    "crowding": (
        6,
        {"jitters": [2], "locations": ["centre", "bottom_right"], "spacings": [], "samples": 150},
    ),
    "shape": (2.5, {"jitters": [2, 10], "samples": 60}),
    "segmentation": (1.25, {"jitters": [2], "locations": ["top"], "samples": 44}),
}


def rows():
    network = networks.load("vgg16")
    largest = {"sizes": [32.4], "jitters": [3], "locations": ["centre"], "samples": 500}
    for task, (target, grid) in GRIDS.items():
        before, ours = forward.bare_rate("vgg16"), uncached(task, network=network, **grid)
        bare = (before + forward.bare_rate("vgg16")) / 2
        peak = float("nan")
        if task == "crowding":  # its batches are the largest
            peak = peak_gb(uncached, task, network="vgg16", spacings=[], **largest)
        yield row(f"{task}, vgg16", "stimuli a second", ours, forward.BARE, bare, target, peak)
