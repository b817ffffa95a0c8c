"""How an image is seen."""

from dataclasses import dataclass

from percept_utils import checks


@dataclass(frozen=True)
class Viewing:
    """The default is Mahncke et al.'s display: 350 px span 7.5 deg, 6.4 deg right of fixation."""

    pixels_per_degree: float = 350 / 7.5
    eccentricity: float = 6.4  # deg from fixation to the image's centre, rightward
    peak_luminance: float = 200  # cd/m²; this and the gamma are our choices
    gamma: float = 2.2

    def __post_init__(self) -> None:
        checks.number("pixels_per_degree", self.pixels_per_degree, 0.1, 10_000)
        checks.number("eccentricity", self.eccentricity, -80, 80)
        checks.number("peak_luminance (cd/m²)", self.peak_luminance, 0.01, 100_000)
        checks.number("gamma", self.gamma, 0.1, 10)
