"""Parameters and a seed to images."""

from percept_utils import lazy

__getattr__, __all__ = lazy.exports(
    __name__,
    {
        "context": ["crowding", "segmentation", "shape"],
        "display": ["aperture", "beside_fixation"],
        "eidolons": ["displacement_field", "eidolon"],
        "gratings": ["grating", "random_gratings", "sensitivity_chart"],
        "layouts": ["LAYOUTS"],
        "masked_patches": ["add_noise", "at_scale"],
        "noise": ["log_gabor_noise"],
        "series": ["Series"],
        "sessions": ["export_session", "schedule"],
    },
)
