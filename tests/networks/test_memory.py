import pytest
import torch

from percept_utils import networks, stimuli
from percept_utils.networks._fast import memory


@pytest.fixture(autouse=True)
def nothing_idle(monkeypatch):
    monkeypatch.setattr(memory, "_idle", {})


@pytest.mark.parametrize(
    "keep", [lambda t: t[3:], lambda t: t.numpy()[3:], lambda t: t.untyped_storage()]
)
def test_memory_is_used_again_only_when_the_last_view_is_gone(keep):
    tensor = memory.empty(1024, 1024)
    address, view = tensor.data_ptr(), keep(tensor)
    del tensor
    other = memory.empty(1024, 1024)
    assert other.data_ptr() != address
    del view
    assert memory.empty(1000, 1000).data_ptr() == address


@pytest.mark.parametrize("size, kept", [(2**18, 16), (2**24, 8), (2**28, 0)])
def test_idle_memory_is_limited(size, kept):
    tensors = [memory.empty(size) for _ in range(2 * kept + 1)]
    tensors.clear()
    assert len(memory._idle) == kept


def test_what_a_hook_keeps_outlasts_later_passes():
    network, kept = networks.load("resnet18:untrained", device="cpu"), []
    network.stages["relu1"].module.register_forward_hook(
        lambda _, __, output: kept.append((output.detach(), output.clone()))
    )
    network.activations(stimuli.random_gratings(1, 7, 24), ["pool1"])
    assert len(kept) > 1 and all(torch.equal(*pair) for pair in kept)


def test_every_block_is_aligned_as_torchs_are():
    assert all(memory.empty(2**18 + extra).data_ptr() % 64 == 0 for extra in range(20))
