"""The cache knows a user's module by its identity, so two that differ must never share one."""

import numpy as np
import pytest
import torch

from percept_utils import experiments, networks

NOTEBOOK = """
import dataclasses, functools, numpy, torch

POWER = {power}

def compress(x, floor={floor}):
    return (x + floor) ** POWER + {constant}

def scaled_by(factor):
    return lambda x: x * factor

@dataclasses.dataclass
class Options:
    gain: float

class Base(torch.nn.Module):
    SHIFT = {shift}

    @staticmethod
    def bend(x):
        return torch.{bend}(x)

class Mine(Base):
    def __init__(self, listed, option, tensor, array, buffer, closure, partial, hook, **_):
        super().__init__()
        self.weights, self.options = [1, {{"last": listed}}], Options(option)
        self.tensor, self.array = torch.tensor(tensor), numpy.array([array])
        self.register_buffer("mean", torch.tensor(buffer), persistent=False)
        self.scale, self.clip = scaled_by(closure), functools.partial(torch.clamp, max=partial)
        self.register_forward_hook(lambda _, __, output: output * hook)

    def forward(self, x):
        x = self.clip(self.scale(self.bend(compress(x + self.SHIFT - self.mean))))
        return x * self.weights[1]["last"] * self.options.gain * self.tensor * self.array[0]
"""
NUMBERS = "power floor constant shift listed option tensor array buffer closure partial hook"
DEFAULTS = dict.fromkeys(NUMBERS.split(), 1.0) | {"bend": "tanh"}


def typed(**edits):
    names = {"__name__": "__main__"}
    exec(NOTEBOOK.format(**DEFAULTS | edits), names)
    return names["Mine"](**DEFAULTS | edits)


def test_the_same_module_typed_again_has_the_same_identity():
    network = networks.load(typed())
    network.activations([np.zeros((8, 8))])
    assert network.identity == networks.load(typed()).identity


@pytest.mark.parametrize("edit", DEFAULTS)
def test_any_edit_changes_the_identity(edit):
    edited = typed(**{edit: "sin" if edit == "bend" else 0.5})
    assert networks.load(edited).identity != networks.load(typed()).identity


@pytest.mark.filterwarnings("ignore:Tables that need human data")
def test_an_edited_module_is_measured_again(no_data):
    def change(module):
        options = {"contrasts": [0.5], "frequencies": [7], "repeats": 2}
        result = experiments.run("contrast", network=module, **options)
        return result.tables["response"]["change"].iloc[-1]

    assert change(typed(listed=2.0)) == pytest.approx(2 * change(typed()))


@pytest.mark.parametrize("name", ["gabor", "steerable_pyramid", "resnet18:untrained"])
def test_use_does_not_change_the_identity_of_our_own_networks(name):
    network = networks.load(name)
    before = network.identity
    network.activations(torch.rand(2, 128, 128).numpy())
    assert network.identity == before
