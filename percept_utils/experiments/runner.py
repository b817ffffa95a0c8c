"""Run an experiment: settings to conditions, conditions to cached measurements, those to tables."""

import dataclasses
import datetime
import json
import os
import platform
import time
import warnings
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from tqdm import tqdm

from percept_utils import __version__, checks, storage
from percept_utils.datasets import DataUnavailable
from percept_utils.experiments import cache
from percept_utils.experiments.catalogue import SCALES, module_of
from percept_utils.experiments.definition import Condition
from percept_utils.experiments.result import Result, check_destination
from percept_utils.storage import StrPath

MAX_CONDITIONS = 100_000
_LIBRARIES = ("numpy", "scipy", "pandas", "torch", "torchvision", "timm", "jax", "numpyro")


class MissingDataWarning(UserWarning):
    """A run finished without the tables that need a data set which is out of reach."""


def run(
    experiment: str,
    scale: str = "quick",
    network: Any = None,
    seed: int = 0,
    out: StrPath | None = None,
    **settings: Any,
) -> Result:
    """Run an experiment, reusing every condition that is already in the cache.

    `network` is anything that `networks.load` takes or returns; the default is `vgg16`, or the
    paper's own at `paper` scale. `settings` override those of the scale, one by one. With `out`,
    the result is also saved in that folder.
    """
    measure = module_of(experiment, "measure")
    checks.one_of("scale", scale, SCALES)
    checks.seed(seed)
    chosen = _override(measure.SCALES[scale], settings)
    conditions = measure.conditions(chosen, seed)
    checks.whole_number("The number of conditions", len(conditions), 1, MAX_CONDITIONS)
    model = _load_network(experiment, measure, network, scale, seed)
    digests = [cache.digest(condition) for condition in conditions]
    provenance = {
        "experiment": experiment,
        "scale": scale,
        "settings": json.loads(json.dumps(vars(chosen), default=_function_name)),
        "seed": int(seed),
        "network": model and model.name,
        "weights_hash": model and model.weights_hash,
        "inputs_hash": cache.digest(digests),
        "code_hash": cache.code_digest(
            measure.__name__, *(["percept_utils.networks"] if model else [])
        ),
    }
    if out is not None:
        check_destination(Path(out), provenance)

    entries = _measure_all(measure, chosen, model, conditions, digests, provenance)
    tables = cache.joined_tables(entries)
    analysis = module_of(experiment, "analysis")
    try:
        for name, table in analysis.analyse(tables, chosen, seed):
            tables[name] = table
    except DataUnavailable as error:
        provenance["missing_data"] = str(error)
        message = f"Tables that need human data are left out. {error}"
        warnings.warn(message, MissingDataWarning, stacklevel=2)
    provenance |= {
        "stimuli": sum(entry["stimuli"] for entry in entries),
        "compute_seconds": sum(entry["seconds"] for entry in entries),
        "device": "; ".join(sorted({entry["device"] for entry in entries})),
        "versions": _versions(),
        "date": datetime.date.today().isoformat(),
    }
    result = Result({n: t for n, t in tables.items() if not n.startswith("_")}, provenance)
    if out is not None:
        result.save(out)
    return result


def _override(defaults: Any, settings: dict[str, Any]) -> Any:
    valid = [field.name for field in dataclasses.fields(defaults)]
    changes = {}
    for name, value in settings.items():
        checks.one_of("setting", name, valid)
        value = _plain(value)
        if isinstance(getattr(defaults, name), tuple) and not isinstance(value, tuple):
            value = () if value is None else (value,)
        changes[name] = value
    return dataclasses.replace(defaults, **changes)


def _function_name(value: Any) -> str:
    if not callable(value):
        raise ValueError(f"A setting cannot be a {type(value).__name__}.")
    return f"the function {getattr(value, '__name__', repr(value))}"


def _plain(value: Any) -> Any:
    """The value as JSON can hold it, with a tuple for any kind of list."""
    if isinstance(value, np.generic) or hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, list | tuple | range):
        return tuple(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _load_network(experiment: str, measure: ModuleType, network: Any, scale: str, seed: int) -> Any:
    if not hasattr(measure, "NETWORKS"):
        if network is not None:
            raise ValueError(f"The experiment {experiment} uses no network.")
        return None
    from percept_utils import networks  # only these experiments wait for torch

    if isinstance(network, networks.Network):
        return network
    return networks.load(measure.NETWORKS[scale] if network is None else network, seed=seed)


def _measure_all(
    measure: ModuleType,
    settings: Any,
    network: Any,
    conditions: list[Condition],
    digests: list[str],
    provenance: dict[str, Any],
) -> list[dict[str, Any]]:
    context = [provenance[key] for key in ("seed", "code_hash")] + [network and network.identity]
    folder = storage.cache_folder() / "conditions" / provenance["experiment"]
    folder.mkdir(parents=True, exist_ok=True)
    entries, instrument = [], None
    # The delay keeps the bar out of runs that are cached, or that fail at once.
    progress = tqdm(conditions, desc=provenance["experiment"], unit="condition", delay=1)
    for condition, digest in zip(progress, digests, strict=True):
        path = folder / f"{cache.digest([context, digest])}.json"
        entry = cache.load(path)
        if entry is None:
            started = time.perf_counter()
            instrument = instrument or measure.instrument(settings, network)
            measurement = instrument(condition, provenance["seed"])
            entry = cache.store(path, measurement, time.perf_counter() - started, _device(network))
        entries.append(entry)
    return entries


def _device(network: Any) -> str:
    if network is None:
        return f"cpu ({platform.machine()}, {os.cpu_count()} cores)"
    import torch

    if network.device.type == "cuda":
        return f"cuda ({torch.cuda.get_device_name(network.device)})"
    return f"cpu ({platform.machine()}, {torch.get_num_threads()} of {os.cpu_count()} cores)"


def _versions() -> dict[str, str]:
    own = {"percept_utils": __version__, "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in _LIBRARIES}
