"""The lines of the shape task: our own, drawn from the description of Weisstein & Harris's.

A line is x1, y1, x2, y2, in lengths of the target line, from the pattern's centre with y downward.
"""

import math

Line = tuple[float, float, float, float]

_DEPTH = math.sqrt(0.5) / 2  # half of what the target line spans along each axis
_HALF = 2 - _DEPTH  # of a square's side, which makes the easy pattern four target lines wide


def _line(x: float, y: float, degrees: float, half: float = _HALF) -> Line:
    dx, dy = half * math.cos(math.radians(degrees)), half * math.sin(math.radians(degrees))
    return x - dx, y - dy, x + dx, y + dy


def _hash(distance: float, x: float = 0, y: float = 0, slide: float = 0) -> list[Line]:
    """Four lines at one distance from a centre, each slid clockwise along itself."""
    return [
        _line(x + slide, y - distance, 0),
        _line(x + distance, y + slide, 90),
        _line(x - slide, y + distance, 0),
        _line(x - distance, y - slide, 90),
    ]


#: The four places of the target. Each joins two corners of the easy layout's squares.
TARGETS = [_line(x, y, -45, 0.5) for y in (-_HALF, _HALF) for x in (-_HALF, _HALF)]

#: Each has eight lines of one length, which come as near to the targets as the easy layout's do.
LAYOUTS = {
    "easy": _hash(_HALF, -_DEPTH, _DEPTH) + _hash(_HALF, _DEPTH, -_DEPTH),
    "crossed": _hash(_HALF, -_DEPTH, -_DEPTH) + _hash(_HALF, _DEPTH, _DEPTH),
    "nested": _hash(_HALF + _DEPTH) + _hash(_HALF - _DEPTH),
    "pinwheel": _hash(_HALF + _DEPTH, slide=0.8) + _hash(_HALF - _DEPTH, slide=-0.8),
    "window": _hash(_HALF) + _hash(_HALF / 3),
    "stripes": [_line(0, (row - 3.5) * 4 / 7, 0) for row in range(8)],
    "scattered": [
        _line(-0.4, -1.7, 12),
        _line(0.5, -0.6, -20),
        _line(-0.5, 0.9, -8),
        _line(0.3, 1.8, 5),
        _line(-1.7, 0.3, 100),
        _line(-0.4, -0.4, 70),
        _line(0.7, 0.4, 112),
        _line(1.8, -0.2, 85),
    ],
}
