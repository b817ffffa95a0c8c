"""`percept run`: `experiments.run` from a shell."""

import argparse
import sys
import textwrap
import warnings
from typing import Any

from percept_utils import __version__
from percept_utils.experiments import run, scorecard
from percept_utils.experiments.catalogue import NAMES, SCALES

_OWN_OPTIONS = ("scale", "network", "seed", "out")


def main(arguments: list[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: print(f"percept: {text}", file=sys.stderr)
            keywords = {key: options[key] for key in _OWN_OPTIONS}
            result = run(options["name"], **keywords | dict(map(_setting, options["set"])))
    except (ValueError, OSError, ImportError) as error:
        print(f"percept: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("percept: Stopped. The same command resumes the run.", file=sys.stderr)
        return 130
    made = result.provenance
    size = f"{made['stimuli']:,} stimuli, " if made["stimuli"] else ""
    print(textwrap.fill(f"Tables: {', '.join(result.tables)}", 100, subsequent_indent="   "))
    print(f"{size}{made['compute_seconds']:.1f} s, {made['device']}")
    for row in scorecard(result).itertuples():
        print(textwrap.fill(f"{row.claim} {row.verdict}: {row.ours}", 100, subsequent_indent="   "))
    out = options["out"]
    print(f"Saved in {out}" if out else "Add --out DIR to save the tables; the work is cached.")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="percept", description="Run one of the experiments.")
    parser.add_argument("--version", action="version", version=__version__)
    add = parser.add_subparsers(required=True).add_parser("run", help="run an experiment")
    add.add_argument("name", help=", ".join(NAMES))
    add.add_argument("--scale", default="quick", help=f"{', '.join(SCALES)} (default: quick)")
    add.add_argument("--network", help="such as vgg16, resnet50:scrambled or timm/NAME")
    add.add_argument("--seed", type=int, default=0)
    add.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override one setting; separate a list's items with commas",
    )
    add.add_argument("--out", metavar="DIR", help="folder for the CSV tables and provenance.json")
    return parser


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--set takes KEY=VALUE, not {text!r}.")
    items = [_item(item) for item in value.strip("[]()").split(",") if item.strip()]
    return key.strip(), items[0] if len(items) == 1 else items


def _item(text: str) -> float | str:
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return text.strip().strip("'\"")
