"""Stimuli at their true pixel size."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from percept_utils import images
from percept_utils.plots.theme import themed

_DPI, _GAP, _TITLE = 100, 6, 22  # the last two in px


@themed
def gallery(pictures: Mapping[str, images.Image], columns: int = 3) -> Figure:
    """Titled images, with one image pixel to each figure pixel."""
    height = max(picture.shape[0] for picture in pictures.values()) + _TITLE + _GAP
    width = max(picture.shape[1] for picture in pictures.values()) + _GAP
    columns = min(columns, len(pictures))
    rows = -(-len(pictures) // columns)
    figure = Figure((columns * width / _DPI, rows * height / _DPI), dpi=_DPI)
    for index, (title, picture) in enumerate(pictures.items()):
        row, column = divmod(index, columns)
        left, top = column * width + _GAP // 2, (rows - row) * height - _TITLE
        rgb = (images.colour(images.check(picture)) * 255).round().astype("uint8")
        figure.figimage(rgb, left, top - len(rgb), origin="upper")
        where = (left + rgb.shape[1] / 2) / (columns * width), (top + 5) / (rows * height)
        figure.text(*where, title, ha="center", fontsize=8)
    return figure
