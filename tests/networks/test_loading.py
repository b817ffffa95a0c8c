import numpy as np
import pytest
import timm
import torch
from torch import nn

from percept_utils import metrics, networks, stimuli

GRATINGS = stimuli.random_gratings(0.5, 7, count=6)


def test_unknown_names_list_the_valid_ones(load_network):
    with pytest.raises(ValueError, match="^Unknown network 'vgg'.*vgg16.*gabor[^\n]*$"):
        networks.load("vgg")
    with pytest.raises(ValueError, match="scrambled, untrained"):
        networks.load("vgg16:shuffled")
    with pytest.raises(ValueError, match="^Unknown layer.*'fc9'.*conv1, relu1[^\n]*$"):
        load_network("resnet18").activations(GRATINGS, ["fc9"])


def test_weights_out_of_reach_name_the_alternatives(monkeypatch):
    def offline(*_, **__):
        raise OSError("403")

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(OSError, match="timm/vgg19.tv_in1k.*checkpoint.*vgg16"):
        networks.load("vgg19")


def test_a_checkpoint_must_be_plain_tensors_that_fit(tmp_path):
    torch.save(nn.Linear(2, 2), tmp_path / "pickled.pt")
    with pytest.raises(ValueError, match="pickled.pt is not a state dict"):
        networks.load("resnet18", checkpoint=tmp_path / "pickled.pt")
    torch.save(nn.Linear(2, 2).state_dict(), tmp_path / "other.pt")
    torch.save({}, tmp_path / "empty.pt")
    for name in ("resnet18", "alexnet"):
        with pytest.raises(ValueError, match="do not fit"):
            networks.load(name, checkpoint=tmp_path / "other.pt")
        with pytest.raises(ValueError, match="not a state dict"):
            networks.load(name, checkpoint=tmp_path / "empty.pt")


def test_scrambling_permutes_each_layer_by_its_seed(load_network):
    state = torch.get_rng_state()
    first, again, other = (networks.load("resnet18:scrambled", seed=seed) for seed in (1, 1, 2))
    assert torch.equal(state, torch.get_rng_state())
    assert first.weights_hash == again.weights_hash != other.weights_hash
    pairs = zip(load_network("resnet18").model.parameters(), first.model.parameters(), strict=True)
    for trained, scrambled in pairs:
        assert not torch.equal(trained, scrambled)
        np.testing.assert_array_equal(np.sort(trained.cpu(), None), np.sort(scrambled.cpu(), None))


@pytest.mark.parametrize("name", ["resnet50", "inception_v3"])
def test_scrambled_batch_norm_networks_neither_die_nor_explode(load_network, name):
    trained, scrambled = (
        metrics.mean_change(network, stimuli.grating(0, 0), GRATINGS)["absolute_change"]
        for network in (load_network(name), networks.load(f"{name}:scrambled"))
    )
    assert (scrambled / trained).between(0.01, 100).all()


def test_untrained_weights_are_not_the_trained_ones(load_network):
    untrained = networks.load("resnet18:untrained")
    assert untrained.name == "resnet18:untrained"
    assert untrained.weights_hash != load_network("resnet18").weights_hash


def test_running_out_of_gpu_memory_lowers_the_batch_size():
    class Cramped(nn.Module):
        room = 100

        def forward(self, batch):
            if len(batch) > self.room:
                raise torch.OutOfMemoryError
            return batch * 2

    network = networks.load(nn.Sequential(nn.Conv2d(3, 2, 3), Cramped()))
    expected = metrics.mean_change(network, stimuli.grating(0, 0), GRATINGS)
    network.batch_size, Cramped.room = 8, 2
    found = metrics.mean_change(network, stimuli.grating(0, 0), GRATINGS)
    assert network.batch_size == 2
    np.testing.assert_allclose(found["change"], expected["change"], rtol=1e-5)
    Cramped.room = 0
    with pytest.raises(torch.OutOfMemoryError):
        network.activations(GRATINGS)


def test_activations_refuses_to_fill_the_memory(load_network):
    with pytest.raises(ValueError, match="more than 16 GB"):
        load_network("pixels").activations(stimuli.random_gratings(1, 1, count=100_000))
