"""The figures that the segmentation, crowding and shape chapters have in common."""

import pandas as pd

from percept_utils import plots
from percept_utils.experiments import Result
from percept_utils.experiments.verdicts import is_baseline
from percept_utils.notebook.output import figure, say, table
from percept_utils.notebook.results import describe


def source(run: Result) -> str:
    configurations = len(run.tables["pairs"])
    return (
        f"{describe(run)}, {configurations} configuration{'s' * (configurations > 1)}, "
        f"{run.settings['samples']} samples a condition"
    )


def stages(run: Result, panel: str) -> None:
    """The paper's Fig. 2e, f or g, and a sentence on the average over stages."""
    figure(
        plots.context.stages(run.tables["stages"]),
        alt="Information in each stage for the easy and hard stimuli, and the gap between them.",
        caption=f"Fig. 2{panel}: {source(run)}. Means and standard errors over configurations.",
    )
    pairs = run.tables["pairs"]
    (count,) = run.tables["counts"].query("context == '' and measure == 'information'")["count"]
    say(
        f"Averaged over stages, a unit carries {pairs['easy'].mean():.4f} bits about the easy "
        f"stimuli and {pairs['hard'].mean():.4f} about the hard ones. Easy is above hard in "
        f"{count} of {len(pairs)} configurations. The typical gap is "
        f"{pairs['gap'].abs().median():.4f} bits either way, and sampling the units adds a "
        f"standard error of {pairs['gap_se'].median():.4f} to it."
    )


def models(runs: list[Result], criterion: float) -> None:
    """The paper's Figs. 2d and 7 to 9, with a row and a panel for each run."""
    named = {
        f"{run.network}, {run.settings['samples']}": run.tables
        for run in sorted(runs, key=is_baseline)
    }
    counts = [t["counts"].query("context == ''").assign(run=name) for name, t in named.items()]
    figure(
        plots.context.counts(pd.concat(counts), "run", criterion),
        alt="For each model, the share of configurations in which easy is above hard.",
        caption="Figs. 2d, 7 and 8: recorded. Each name ends in the samples a condition; compare "
        "only equal ones. Bars are exact 95% binomial intervals, and the dotted line is "
        f"{criterion:.0%}.",
    )
    by = "context" if runs[0].provenance["experiment"] == "shape" else "size"
    figure(
        plots.context.pairs({name: tables["pairs"] for name, tables in named.items()}, by),
        alt="Information about the hard stimuli against that about the easy ones, for each model.",
        caption="As Fig. 9: recorded. A point is one configuration, and those below the diagonal "
        "are ordered as for people.",
    )
    say("A count hides the size of a gap. Here it is, as a share of the easy score, in quartiles.")
    shares = {name: 100 * t["pairs"].eval("gap / easy") for name, t in named.items()}
    quartiles = pd.DataFrame(shares).quantile([0.25, 0.5, 0.75]).T.map("{:z.1f}%".format)
    table(quartiles.set_axis(["lower", "median", "upper"], axis=1).reset_index(names="model"))
