"""Make the recorded results: `python -m tools.record EXPERIMENT [RUN ...]`.

Each run is saved under data/results as it ends. After an interruption, the cache resumes it.
"""

import math
import sys
from typing import Any

from percept_utils import experiments, storage
from percept_utils.experiments.masking.measure import HUMAN_SETS


def _context_runs(samples: int, **small: Any) -> dict[str, dict[str, Any]]:
    models = ["vgg16", "vgg16:scrambled", "vgg16:untrained", "resnet50", "inception_v3"]
    return {f"vgg16-{samples}": {"network": "vgg16", "samples": samples}} | {
        f"{network.replace(':', '-')}-48": {"network": network, "samples": 48, **small}
        for network in [*models, "gabor", "steerable_pyramid"]
    }


def _masking_runs() -> dict[str, dict[str, Any]]:
    trained = ["vgg16", "resnet50", "inception_v3"]
    baselines = ["vgg16:scrambled", "vgg16:untrained", "gabor", "steerable_pyramid", "pixels"]
    designs: list[tuple[str, list[str], dict[str, Any]]] = [
        ("people", trained + baselines, {"sets": HUMAN_SETS, "repeats": 4}),
        ("kodak", trained, {"sets": ["kodak"], "kodak_patches": 100}),
    ]
    return {
        f"{network.replace(':', '-')}-{name}": {"network": network, **settings}
        | ({} if network == "vgg16" else {"scales": [100]})
        for name, models, settings in designs
        for network in models
    }


RUNS: dict[str, dict[str, dict[str, Any]]] = {
    "contrast": {
        **{
            f"{network}-24": {"network": network, "repeats": 24}
            for network in ("vgg16", "inception_v3", "resnet50", "vit_b16")
        },
        **{
            f"vgg16-scrambled{seed}-24": {"network": "vgg16:scrambled", "repeats": 24, "seed": seed}
            for seed in range(3)
        },
        "vgg16-250": {"network": "vgg16"},
    },
    "masking": _masking_runs(),
    "segmentation": _context_runs(120),
    "crowding": _context_runs(500, spacings=()),
    "shape": _context_runs(500),
    "things_and_stuff": {"stand-ins": {}},
    "thresholds": {"pilot": {}},
    "distortion_metrics": {"stand-ins": {"images": 12, "variant_images": 3}},
    "metric_comparison": {"letters-and-pilot": {"images": 12}},
    "better_metric": {"letters": {}},
}


def _trim_masking(tables: dict[str, Any]) -> None:
    tables.pop("levels", None)  # it would add megabytes to the package
    if "fits" in tables:  # only the edges' thresholds are ours to publish
        tables["fits"].loc[tables["fits"]["set"] != "edges_in_noise", ["human", "residual"]] = (
            math.nan
        )


def main(experiment: str, *names: str) -> None:
    for name in names or RUNS[experiment]:
        result = experiments.run(experiment, "paper", **RUNS[experiment][name])
        if "missing_data" in result.provenance:
            sys.exit(result.provenance["missing_data"])
        if experiment == "masking":
            _trim_masking(result.tables)
        result.save(storage.DATA / "results" / experiment / name)
        print(f"{name}: {result.provenance['compute_seconds']:.0f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
