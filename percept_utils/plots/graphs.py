"""What depends on what in the two hierarchical models (Mahncke et al., Fig. 3)."""

from matplotlib.figure import Figure

from percept_utils.plots import theme
from percept_utils.plots.theme import themed


def weibull() -> Figure:
    nodes = {
        "mean and SD\nover conditions": (0, 3),
        "SD over\nparticipants": (1, 3),
        "SD over\nimages": (2, 3),
        "typical lapse rate\nand its spread": (3, 3),
        "value of each\ncondition": (0, 2),
        "offset of each participant\nin each condition": (1, 2),
        "offset of\neach image": (2, 2),
        "lapse rate λ of\neach participant": (3, 2),
        "threshold m and width w\n(each has all three parts)": (1, 1),
        "reach x": (0, 0),
        "Weibull ψ": (1.5, 0),
        "correct responses\n(binomial)": (3, 0),
    }
    edges = [(0, 4), (1, 5), (2, 6), (3, 7), (4, 8), (5, 8), (6, 8), (7, 10), (8, 10), (9, 10)]
    return _graph(nodes, [*edges, (10, 11)], observed=(9, 11))


def probit() -> Figure:
    nodes = {
        "mean and SD of b0": (1, 2),
        "mean and SD of b1": (2, 2),
        "b0 of each\nparticipant": (1, 1),
        "b1 of each\nparticipant": (2, 1),
        "metric x": (0, 0),
        "Φ(b0 + b1 x)": (1.5, 0),
        "correct response\n(Bernoulli)": (3, 0),
    }
    return _graph(nodes, [(0, 2), (1, 3), (2, 5), (3, 5), (4, 5), (5, 6)], observed=(4, 6))


@themed
def _graph(
    nodes: dict[str, tuple[float, int]], edges: list[tuple[int, int]], observed: tuple[int, ...]
) -> Figure:
    top = max(row for _, row in nodes.values())
    figure, (axes,) = theme.panels(1, height=0.8 * (top + 1))
    boxes = []
    for index, (text, place) in enumerate(nodes.items()):
        box = {"boxstyle": "round,pad=0.4", "fc": "0.85" if index in observed else "white"}
        boxes.append(axes.text(*place, text, ha="center", va="center", bbox=box))
    for start, end in edges:
        ends = {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
        arrow = {"arrowstyle": "-|>", "color": "black", **ends}
        axes.annotate("", boxes[end].get_position(), boxes[start].get_position(), arrowprops=arrow)
    axes.set(xlim=(-0.5, 3.5), ylim=(-0.4, top + 0.4))
    axes.set_axis_off()
    return figure
