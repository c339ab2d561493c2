"""Users' own functions, named on the command line."""

import runpy
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from plansight.errors import InputError

REFERENCES: WeakKeyDictionary[FunctionType, str] = WeakKeyDictionary()  # By which a worker can import each again.


def is_reference(text: str) -> bool:
    """Whether it has the form `module:name`."""
    return ":" in text and text.rpartition(":")[2].isidentifier()


def import_function(reference: str) -> Callable[..., Any]:
    """`module:name` or `file.py:name`. Modules are also looked for in the working folder."""
    module, _, name = reference.rpartition(":")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = runpy.run_path(module) if module.endswith(".py") else vars(import_module(module))
    except Exception as error:
        raise InputError(f"cannot import '{module}': {type(error).__name__}: {error}") from error
    if not callable(function := found.get(name)):
        raise InputError(f"'{module}' has no function '{name}'")
    if isinstance(function, FunctionType):
        REFERENCES[function] = reference
    loaded: Callable[..., Any] = function
    return loaded
