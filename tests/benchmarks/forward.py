"""The network experiments and their rivals, on the GPU if there is one.

Speed hardly depends on what a network has learned, so all are untrained, and nothing is fetched.
"""

import functools
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch

from percept_utils import networks
from percept_utils.experiments import catalogue
from percept_utils.experiments.sweep import Sweep
from percept_utils.networks.loading import TRAINED
from percept_utils.networks.network import BATCH_SIZES
from percept_utils.precision import full_precision
from tests.benchmarks.timing import peak_gb, row, seconds

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
UNIT, HOOKS = "stimuli per second", "one-image hook loop"
#: What a reader would run on this device.
SCALE = "paper" if DEVICE == "cuda" else "quick"


@functools.lru_cache(maxsize=1)
def network_of(name):
    return networks.load(f"{name}:untrained")


@functools.lru_cache(maxsize=1)
def model_of(name):
    """timm's model as it comes."""
    model = timm.create_model(TRAINED[name][0].removeprefix("timm/")).eval().to(DEVICE)
    bare_seconds(model, 1)
    return model


@torch.inference_mode()
@full_precision()
def bare_seconds(model, passes):
    batch = torch.rand(BATCH_SIZES[DEVICE], 3, 224, 224, device=DEVICE)
    return seconds(lambda: [model(batch) for _ in range(passes)][-1].cpu())


def sweep_seconds(experiment, name, conditions):
    """To draw, pass and reduce the stimuli, and keep each condition, as in a run."""
    sweep = Sweep(experiment, catalogue.named(experiment).measure, network_of(name), 0, DEVICE)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(conditions))]
        return seconds(lambda: sweep.over(conditions, paths))


def evenly(conditions, count):
    """Keeps their mix. The golden ratio avoids falling into step with a grid's period."""
    places = np.arange(count) * (5**0.5 - 1) / 2 % 1
    return [conditions[index] for index in sorted(set((places * len(conditions)).astype(int)))]


def against_bare(
    job, experiment, name, conditions, target=np.nan, gpu_target=0.8, peak=(), turns=3
):
    """A row. The two take turns, so that drift hits both. `peak`: conditions to find memory on."""
    passes, ours, bare = 10 if DEVICE == "cuda" else 1, 0, []
    if DEVICE == "cuda":  # its kernels are loaded on first use
        sweep_seconds(experiment, name, conditions[:1])
    network_of(name).activations(np.zeros((1, 224, 224)), "prob")
    for start in range(turns):
        bare.append(passes * BATCH_SIZES[DEVICE] / bare_seconds(model_of(name), passes))
        ours += sweep_seconds(experiment, name, conditions[start::turns])
    rate = sum(map(catalogue.named(experiment).count_images, conditions)) / ours
    rival = f"bare forward pass, batch {BATCH_SIZES[DEVICE]}"
    memory = peak_gb(sweep_seconds, experiment, name, peak) if peak and DEVICE == "cpu" else np.nan
    target = gpu_target if DEVICE == "cuda" else target
    return row(f"{job}, {name}", UNIT, rate, rival, np.median(bare), target, memory)


def against_hooks(bare_row, name, reference, pictures, target):
    rate = (1 + len(pictures)) / seconds(lambda: hook_loop(name, reference, pictures))
    return row(bare_row["job"], UNIT, bare_row["ours"], HOOKS, rate, target)


@torch.inference_mode()
@full_precision()
def hook_loop(name, reference, pictures):
    """Both orders of the mean change in every layer, as `metrics.mean_change` gives them."""
    model, seen = model_of(name), []
    kinds = (torch.nn.Conv2d, torch.nn.ReLU, torch.nn.MaxPool2d, torch.nn.Linear)
    hooks = [
        module.register_forward_hook(
            lambda _, __, output: seen.append(output.clone().cpu().numpy())
        )
        for module in model.modules()
        if isinstance(module, kinds)
    ]

    def activations(picture):
        seen.clear()
        image = torch.tensor(np.broadcast_to(np.atleast_3d(picture), (224, 224, 3)))
        scores = model(((image - 0.45) / 0.225).permute(2, 0, 1)[None].contiguous().to(DEVICE))
        return [*seen, scores.softmax(1).cpu().numpy()]

    base = activations(reference)
    totals, absolute = [np.zeros_like(values) for values in base], np.zeros(len(base))
    for picture in pictures:
        for index, values in enumerate(activations(picture)):
            difference = values - base[index]
            totals[index] += difference
            absolute[index] += np.abs(difference).mean()
    for hook in hooks:
        hook.remove()
    return [np.abs(total).mean() / len(pictures) for total in totals], absolute / len(pictures)
