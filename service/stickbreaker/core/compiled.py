"""Compile sequential loops with Numba: each when it is first called, or all at once for a server.

A `@kernel` is called from Python. Its signature is read from its annotations, so it is compiled
(or loaded from the cache) once, and an array of another dtype or order is a TypeError.
A `@step` is called only from compiled code, and is compiled into its callers.

Neither uses fastmath, so no sum is reordered or fused and every CPU gives the same bits.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_origin, get_type_hints

import numba
import numpy as np
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_PLAIN_TYPES = {
    bool: numba.boolean,
    int: numba.int64,
    float: numba.float64,
    np.random.Generator: numba.typeof(np.random.default_rng(0)),
}


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Where Numba would compile for the types at hand, this compiles for the annotated ones."""

    def prepare(self) -> None:
        with global_compiler_lock:
            if not self.overloads:
                hints = get_type_hints(self.py_func, include_extras=True)
                with suppress(RuntimeError):  # nowhere to write a cache: compile at every start
                    self._cache = _Cache(self.py_func)
                self.compile(
                    tuple(_numba_type(hints[name]) for name in inspect.signature(self.py_func).parameters)
                )
                self.disable_compile()

    def _compile_for_args(self, *arguments: Any, **keywords: Any) -> "_Kernel":
        self.prepare()
        return self  # which is then called, and checks the types

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        self.prepare()
        return super().get_call_template(arguments, keywords)


_KERNELS: list[_Kernel] = []


def kernel(function: Function) -> Function:
    """Compile `function` for its annotated argument types alone. It releases the GIL."""
    _KERNELS.append(_Kernel(function, targetoptions={**_OPTIONS, "nopython": True}))
    return cast(Function, _KERNELS[-1])


def compile_all() -> None:
    """Compile, or load, every kernel that has been imported."""
    for each in _KERNELS:
        each.prepare()


@cache
def _say_why_it_waits() -> None:
    if sys.stderr and sys.stderr.isatty():
        print(
            "stickbreaker: compiling this job's loops. That happens once; they are then cached.",
            file=sys.stderr,
        )


def step(function: Function) -> Function:
    """Make `function` callable from kernels."""
    return cast(Function, numba.njit(**_OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function))


def lean(function: Function) -> Function:
    """A step that allocates nothing, and so need not count references, which can cost more than its work."""
    compiled = step(function)
    compiled.targetoptions["_nrt"] = False  # type: ignore[attr-defined]
    return compiled


def inlined(function: Function) -> Function:
    """A lean step for an innermost loop. A call copies every field of every array in its named tuples."""
    compiled = lean(function)
    compiled.targetoptions["forceinline"] = True  # type: ignore[attr-defined]
    return compiled


def _numba_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        return hint.__metadata__[0]
    if hint in _PLAIN_TYPES:
        return _PLAIN_TYPES[hint]
    fields = get_type_hints(hint, include_extras=True).values()  # a NamedTuple
    return numba.types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)


def _source_files(function: Any) -> set[str]:
    """The file of `function`, and those of the compiled functions that its module imports."""
    imported = {
        value.__module__: value.py_func
        for value in function.__globals__.values()
        if is_jitted(value) and value.__module__ != function.__module__
    }
    return {inspect.getfile(function)}.union(*map(_source_files, imported.values()))


class _Stamped:
    """Numba renews a cached kernel when its own file changes; this also watches its steps' files."""

    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._files = sorted({__file__, *_source_files(function)})

    def get_source_stamp(self) -> bytes:
        return hashlib.sha256(b"".join(Path(file).read_bytes() for file in self._files)).digest()


class _Chosen(_Stamped, caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """NUMBA_CACHE_DIR, which may be read-only once it is filled, as in the image."""

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)


class _BesideSource(_Stamped, caching.InTreeCacheLocator):  # type: ignore[misc]
    pass


class _InHome(_Stamped, caching.UserWideCacheLocator):  # type: ignore[misc]
    pass


class _Located(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Chosen, _BesideSource, _InHome)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so an entry that cannot be read is a miss, and a failed write is let pass."""

    _impl_class = _Located

    def load_overload(self, signature: Any, context: Any) -> Any:
        loaded = None
        try:
            loaded = super().load_overload(signature, context)
        except Exception:  # unpickling can raise anything: for a class that was since renamed, say
            with suppress(OSError):
                self.flush()
        if loaded is None:
            _say_why_it_waits()
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # it reads the index first, which may be as stale as it is read-only
            super().save_overload(signature, compiled)
