"""The Dirichlet process: as a REST service, a library and a command.

Each job is a function named as its OpenAPI operation, whose keywords are the request's fields:

    >>> import stickbreaker as sb
    >>> sb.sample_crp(n=10, alpha=2, seed=1).draws[0].sizes
    array([1, 4, 5], dtype=int32)
"""

from importlib import import_module
from typing import Any

from stickbreaker.core.errors import InputError, StickbreakerWarning
from stickbreaker.jobs import JOBS

__version__ = "0.1.0"
__all__ = ["InputError", "StickbreakerWarning", "load_model", *JOBS]


def __getattr__(name: str) -> Any:
    """Functions are made when first asked for, so that importing this costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    library = import_module(f"{__name__}.library")
    globals()[name] = library.function_of(name) if name in JOBS else getattr(library, name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
