"""Images to activations, layer by layer."""

from percept_utils.networks.catalogue import load, names
from percept_utils.networks.network import Network

__all__ = ["Network", "load", "names"]
