import numpy as np
import pytest

from percept_utils import metrics, networks


@pytest.mark.parametrize(("batch_size", "size"), [(1, 2), (3, 2), (8, 3), (4, 1)])
def test_groups_follow_equation_2(batch_size, size):
    network = networks.load("resnet18")
    pictures = np.full((7, 64, 64), 0.5)
    pictures[:, 20:40, 20:40] = np.random.default_rng(0).random((7, 20, 20))
    kept = network.activations(pictures)
    network.batch_size = batch_size
    table, kernels = metrics.change_by_group(network, pictures, size)
    assert len(table) == len(network.layers) * 6 // size
    for row in table.itertuples():
        changes = (kept[row.layer][1:] - kept[row.layer][0])[row.group * size :][:size]
        expected = [abs(changes.mean(0)).mean(), np.sqrt((changes.mean(0) ** 2).mean())]
        expected += [abs(changes).mean(), abs(changes[0]).mean()]
        assert row[3:] == pytest.approx(expected, rel=1e-3)
    changes = (kept["res3_1"][1:] - kept["res3_1"][0]).reshape(-1, size, 128, 64)
    np.testing.assert_allclose(kernels["res3_1"], abs(changes.mean(1)).mean((0, 2)), rtol=1e-3)


@pytest.mark.parametrize("shape", [(50, 70), (224, 224), (300, 481)])
def test_the_map_of_pixels_is_their_difference(load_network, shape):
    before, after = np.random.default_rng(0).random((2, *shape, 3))
    found = metrics.change_map(load_network("pixels"), before, after)
    np.testing.assert_allclose(found, abs(after - before).mean(2), atol=1e-5)


def test_the_map_of_a_network_lies_where_the_change_is():
    network, before = networks.load("resnet18"), np.full((224, 400), 0.5)
    after = before.copy()
    after[40:60, 300:320] = 1
    found = metrics.change_map(network, before, after)
    assert np.unravel_index(found.argmax(), found.shape) == pytest.approx((50, 310), abs=12)
    network.batch_size = 1
    np.testing.assert_allclose(metrics.change_map(network, before, after), found, atol=1e-4)
