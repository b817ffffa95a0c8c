"""Images or activations to numbers."""

from percept_utils import lazy

__getattr__, __all__ = lazy.exports(
    __name__,
    {
        "change": ["ChangeMeter", "mean_change"],
        "distances.catalogue": ["distance", "distance_table", "names"],
        "information": ["mutual_information", "shuffled_information"],
        "layer_information": ["information_by_layer"],
        "lgn": ["lgn_maps", "lgn_statistics"],
        "masking": ["change_by_group", "change_map"],
    },
)
