"""Argument checks, so that every refusal reads the same: one line that names the cause."""

import math
import numbers
from collections.abc import Collection


def one_of(kind: str, name: object, valid: Collection[str]) -> None:
    if not isinstance(name, str) or name not in valid:
        raise ValueError(f"Unknown {kind} {name!r}. Valid names: {', '.join(valid)}.")


def number(name: str, value: object, low: float, high: float) -> None:
    if not (
        isinstance(value, numbers.Real) and math.isfinite(value) and low <= float(value) <= high
    ):
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def whole_number(name: str, value: object, low: int, high: int) -> None:
    if not (isinstance(value, numbers.Integral) and low <= int(value) <= high):
        raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def seed(value: object) -> None:
    whole_number("seed", value, 0, 2**32 - 1)


def distinct_numbers(name: str, values: Collection[float], low: float, high: float) -> None:
    for value in values:
        number(f"Each of {name}", value, low, high)
    if len(values) == 0 or len(set(values)) < len(values):
        raise ValueError(f"{name} needs at least one value and no repeats, not {values!r}.")
