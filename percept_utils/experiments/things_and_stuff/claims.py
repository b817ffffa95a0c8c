"""Claim E1. The criterion is that of data/claims.csv."""

from collections.abc import Iterator

from percept_utils.experiments.result import Result
from percept_utils.experiments.verdicts import Finding, verdict


def findings(results: list[Result]) -> Iterator[Finding]:
    for result in results:
        medians = result.tables["images"].groupby("kind").median(numeric_only=True)
        things, stuff = medians.loc["things"], medians.loc["stuff"]
        (scores,) = result.tables["classifier"].itertuples()
        ours = (
            f"median CE {things.contrast_energy:.4f} for things and {stuff.contrast_energy:.4f} "
            f"for stuff, SC {things.spatial_coherence:.2f} and {stuff.spatial_coherence:.2f}; "
            f"accuracy {scores.accuracy:.1%} in sample (majority {scores.majority:.1%}), balanced "
            f"and cross-validated {scores.cross_validated:.1%} "
            f"(SE {scores.cross_validated_se:.1%}, p = {scores.p:.3f})"
        )
        shifts = [things[name] > stuff[name] for name in ("contrast_energy", "spatial_coherence")]
        subject = "CID22 and Nobiax images" if result.settings["things"] is None else "your folders"
        yield Finding("E1", subject, ours, verdict(all(shifts), scores.p < 0.05))
