"""Images or activations to numbers."""

from percept_utils import lazy

__getattr__, __all__ = lazy.exports(
    __name__,
    {
        "change": ["ChangeMeter", "mean_change"],
        "lgn": ["lgn_maps", "lgn_statistics"],
    },
)
