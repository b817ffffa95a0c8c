import copy

import numpy as np
import pytest
import torch
from timm.models.resnet import Bottleneck, ResNet
from torch import nn
from torch.nn.modules.module import register_module_forward_hook
from torch.nn.utils import prune

from percept_utils import metrics, networks, stimuli
from percept_utils.experiments.result import agree
from percept_utils.networks._fast import bottlenecks, kernels

pytestmark = pytest.mark.skipif(not kernels.HAS_ONEDNN, reason="only x86 has this path")


def ours_and_timms(**options):
    torch.manual_seed(0)
    timms = ResNet(Bottleneck, [2, 3], channels=(8, 32), **options).eval().requires_grad_(False)
    for module in timms.modules():
        if isinstance(module, nn.BatchNorm2d):
            for tensor in (module.weight, module.running_var):
                tensor.uniform_(0.5, 1.5)
            for tensor in (module.bias, module.running_mean):
                tensor.normal_(std=0.2)
    ours = copy.deepcopy(timms).to(memory_format=torch.channels_last)
    bottlenecks.install(ours)
    return ours, timms


@torch.inference_mode()
def assert_agree(ours, timms, leader, count=3):
    """On a batch in which `leader` has the place of a blank, through the first two groups."""
    batch = torch.cat([leader, torch.randn(count - 1, *leader.shape[1:])])
    given = batch.clone(memory_format=torch.channels_last)
    with bottlenecks.passing([np.ones((2, 2)), *[np.eye(2)] * (count - 1)]):
        found, expected = ours.layer2(ours.layer1(given)), timms.layer2(timms.layer1(batch))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
    assert torch.equal(given, batch)
    return found[0]


@pytest.mark.parametrize(
    "options", [{}, {"avg_down": True}, {"cardinality": 4, "base_width": 16}, {"output_stride": 8}]
)
@pytest.mark.parametrize("size", [(1, 1), (2, 5), (13, 8)])
def test_any_sequence_of_batches_equals_timms(options, size):
    ours, timms = ours_and_timms(**options)
    assert type(ours.layer1) is not nn.Sequential
    leaders = torch.randn(2, 1, 64, *size)
    for leader, count in np.random.default_rng(0).integers([0, 1], [2, 5], (20, 2)).tolist():
        assert_agree(ours, timms, leaders[leader], count)


EDITS = {
    "a weight, unversioned": lambda block: block.conv2.weight.data[0].neg_(),
    "shuffled weights": lambda block: block.conv3.weight.data.copy_(block.conv3.weight.flip(0)),
    "statistics": lambda block: block.bn3.running_mean.fill_(1),
    "no statistics": lambda block: block.bn3._buffers.update(running_mean=None, running_var=None),
    "a new bias": lambda block: setattr(block.conv3, "bias", nn.Parameter(torch.ones(128))),
    "an option": lambda block: setattr(block.conv2, "padding_mode", "reflect"),
    "training": lambda block: block.bn3.train(),
    "a new part": lambda block: setattr(block, "aa", nn.Tanh()),
    "a new forward": lambda block: setattr(block, "forward", lambda values: 2 * values),
    "a hook": lambda block: block.conv3.register_forward_hook(lambda _, __, output: -output),
    "a last hook": lambda block: block.act3.register_forward_pre_hook(lambda _, given: -given[0]),
    "pruning": lambda block: prune.l1_unstructured(block.conv1, "weight", 0.5),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_reaches_an_image_that_was_seen_before(edit):
    (ours, timms), leader = ours_and_timms(), torch.randn(1, 64, 8, 8)
    before = assert_agree(ours, timms, leader)
    for model in (ours, timms):
        EDITS[edit](model.layer2[1])
    for _ in range(2):
        assert (assert_agree(ours, timms, leader) - before).abs().max() > 0.01


def test_a_hook_on_all_modules_takes_effect():
    (ours, timms), leader = ours_and_timms(), torch.randn(1, 64, 8, 8)
    before = assert_agree(ours, timms, leader)

    def halve(module, _, output):
        return output / 2 if isinstance(module, nn.Conv2d) else output

    with register_module_forward_hook(halve):
        assert (assert_agree(ours, timms, leader) - before).abs().max() > 0.01


def test_what_a_users_hook_keeps_is_not_added_onto():
    (ours, timms), kept = ours_and_timms(), []
    ours.layer2[0].register_forward_hook(lambda _, __, out: kept.append((out, out.clone())))
    assert_agree(ours, timms, torch.randn(1, 64, 8, 8))
    assert torch.equal(*kept[0])


def test_a_known_reference_is_left_out_and_changes_no_result(monkeypatch):
    network = networks.load("resnet50:scrambled", device="cpu")
    grey, counts = stimuli.grating(0, 0, size=64), []
    gratings = [stimuli.grating(0.01, frequency, size=64) for frequency in (2, 5, 9)]
    first = metrics.mean_change(network, grey, gratings)
    metrics.mean_change(network, grey, gratings, ["res4_2"])  # ends inside a group
    add = kernels.add_conv2d
    monkeypatch.setattr(kernels, "add_conv2d", lambda *given: counts.append(given) or add(*given))
    last = metrics.mean_change(network, grey, gratings)
    assert {len(given[0]) for given in counts} == {len(gratings)}
    assert agree(first, last)  # or resuming would throw finished conditions away
    assert not metrics.mean_change(network, grey, [grey] * 3)["change"].any()
