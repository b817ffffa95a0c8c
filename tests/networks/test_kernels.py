import numpy as np
import pytest
import torch
from torch.nn import functional

from percept_utils import metrics, networks, stimuli
from percept_utils.networks._fast import kernels, memory


def channels_last(*shape):
    return torch.randn(*shape).contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("seed", range(12))
@torch.inference_mode()
def test_convolution_equals_torchs_in_double_precision(seed, monkeypatch):
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    count, height, width = random.integers([1, 12, 12], [5, 40, 80]).tolist()
    values, weight = channels_last(count, 128, height, width), torch.randn(130, 128, 3, 3) / 34
    bias, padding = torch.randn(130) if seed % 3 else None, [seed % 2] * 2
    exact = functional.conv2d(values.double(), weight.double(), padding=padding)
    exact += 0 if bias is None else bias.view(-1, 1, 1)
    monkeypatch.setattr(kernels, "_TILES_AT_ONCE", 100)
    monkeypatch.setattr(kernels, "_PACKS_FILTERS", kernels.HAS_ONEDNN and seed > 5)
    monkeypatch.delattr(functional, "conv2d")  # so that nothing can fall back on it
    error = kernels.conv2d(values, weight, bias, [1, 1], padding, [1, 1], 1) - exact
    assert error.std() < 2e-6 and error.abs().max() < 3e-5


@pytest.mark.parametrize("seed", range(40))
@torch.inference_mode()
def test_a_large_output_is_right_in_memory_that_was_used_before(seed, monkeypatch):
    monkeypatch.setattr(kernels, "_LARGE", 1)
    monkeypatch.setattr(memory, "empty", lambda *shape: torch.full(shape, torch.nan))
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    kernel, stride, dilation, padding = random.integers(1, [[4], [3], [3], [4]], (4, 2)).tolist()
    groups, inputs, outputs, count = random.integers(1, 4, 4).tolist()
    values = channels_last(count, groups * inputs, *random.integers(5, 15, 2).tolist())
    weight = channels_last(groups * outputs, inputs, *kernel)
    bias = torch.randn(len(weight)) if seed % 3 else None
    arguments = values, weight, bias, stride, [each - 1 for each in padding], dilation, groups
    torch.testing.assert_close(kernels.conv2d(*arguments), functional.conv2d(*arguments))


@pytest.mark.parametrize("shape", [(1, 70), (9, 70), (2, 5, 70)])
@torch.inference_mode()
def test_a_linear_layer_equals_torchs(shape):
    torch.manual_seed(0)
    arguments = torch.randn(shape), torch.randn(33, 70), torch.randn(33)
    torch.testing.assert_close(kernels.linear(*arguments), functional.linear(*arguments))


@pytest.mark.parametrize("options", [(2, 2, 0, 1, False), (2, 2, 0, 1, True), (3, 2, 1, 1, False)])
@pytest.mark.parametrize("size", [(8, 6), (7, 9), (2, 3)])
@torch.inference_mode()
def test_pooling_equals_torchs(options, size):
    values = channels_last(3, 5, *size)
    assert torch.equal(
        kernels.max_pool2d(values, *options), functional.max_pool2d(values, *options)
    )


@pytest.mark.parametrize("is_boxed", [False, True])
def test_edits_take_effect_and_gradients_still_flow(is_boxed):
    network = networks.load("resnet18:untrained", device="cpu")
    network.use_patches, model = is_boxed, network.model[1]
    pictures = np.float32([stimuli.grating(1, 7, size=128)] * 2)
    pictures[1, :20, :20] = 0
    before = network.activations(pictures, ["fc"])["fc"]
    for block in (*model.layer2, *model.layer3):
        block.conv2.weight.data.neg_()
        block.bn2.weight.data.fill_(0.5)
        block.bn1.running_mean.fill_(0.1)
    model.conv1.padding_mode = "reflect"
    batch = torch.tensor(pictures)[:, None].repeat(1, 3, 1, 1).requires_grad_()
    scores = network.model[:2](batch)
    found = network.activations(pictures, ["fc"])["fc"]
    np.testing.assert_allclose(found, scores.detach(), atol=1e-5)
    assert abs(found - before).max() > 0.01
    assert torch.autograd.grad(scores[0, 0], batch)[0].abs().sum() > 0


def test_what_a_users_hook_keeps_is_not_overwritten():
    network, kept = networks.load("resnet18", device="cpu"), []
    block = network.model[1].layer1[0]
    block.conv1.register_forward_hook(lambda _, __, output: kept.append((output, output.clone())))
    block.bn2.register_forward_pre_hook(lambda _, given: kept.append((given[0], given[0].clone())))
    network.activations([stimuli.grating(1, 7, size=64)])
    assert len(kept) == 2 and all(torch.equal(*pair) for pair in kept)


def test_their_round_off_is_not_taken_for_information(load_network, monkeypatch):
    # A tile mixes round-off from changing inputs into outputs that they cannot reach.
    task, layers = stimuli.crowding(count=48), ["conv3_1", "relu3_3", "conv4_1", "pool4"]
    fast = metrics.information_by_layer(load_network("vgg16"), *task, layers)
    monkeypatch.setattr(kernels, "is_cpu_inference", lambda _: False)
    plain = metrics.information_by_layer(load_network("vgg16"), *task, layers)
    np.testing.assert_allclose(fast["information"], plain["information"], rtol=0.005)
