"""Public names that import their module on first use, so that nobody waits for unused libraries."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def exports(package: str, modules: dict[str, list[str]]) -> tuple[Callable[[str], Any], list[str]]:
    """A package's `__getattr__` and `__all__`, from the names that each submodule gives it."""
    homes = {name: module for module, names in modules.items() for name in names}

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)

    # So that completion in a notebook, and the API reference, see them too.
    namespace = vars(sys.modules[package])
    namespace["__dir__"] = lambda: [*namespace, *homes]
    return get, sorted(homes)
