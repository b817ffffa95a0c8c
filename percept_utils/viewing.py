"""How an image is seen."""

from dataclasses import dataclass

from percept_utils import checks


@dataclass(frozen=True)
class Viewing:
    """The default is Mahncke et al.'s display: 350 px span 7.5 deg, 6.4 deg right of fixation."""

    pixels_per_degree: float = 350 / 7.5
    eccentricity: float = 6.4  # deg from fixation to the image's centre, rightward

    def __post_init__(self) -> None:
        checks.number("pixels_per_degree", self.pixels_per_degree, 0.1, 10_000)
        checks.number("eccentricity", self.eccentricity, -90, 90)
