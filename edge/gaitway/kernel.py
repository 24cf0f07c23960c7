"""How every numba kernel is compiled."""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache

# Everything but "no NaN" and "no infinity", which kernels use to mark what was not seen.
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
U = np.uint64  # an index that cannot be negative needs no check, so its loop is vectorised
F = np.float32  # numba widens arithmetic to 64 bits unless it is told otherwise
I = np.int32  # noqa: E741


class ForgivingCache(FunctionCache):  # type: ignore[misc]
    """numba's own stops the program if a power cut damaged it or the disk is full. Compiling again is better."""

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)

    def _index_key(self, signature: object, codegen: object) -> object:
        """numba checks only the kernel's own file, although it compiles in other files' kernels and constants."""
        dependencies = repr([sorted(FAST_MATH), *describe_dependency(self._py_func, set())])
        return super()._index_key(signature, codegen), hashlib.sha256(dependencies.encode()).hexdigest()


def describe_dependency(value: Any, visited: set[FunctionType]) -> Iterator[object]:
    """Yield what numba compiles in for the global `value`. It describes the loaded code, since files can be newer."""
    function = inspect.unwrap(value)
    if isinstance(function, FunctionType):
        if function not in visited:
            visited.add(function)
            yield function.__defaults__
            yield from describe_code(function.__code__, function.__globals__, visited)
    elif isinstance(value, EnumType):
        yield value.__members__
    elif isinstance(value, type | ModuleType):
        yield value.__name__, getattr(value, "_fields", None)
    else:
        yield pickle.dumps(value) if isinstance(value, np.ndarray) else value  # a large array's repr is abridged


def describe_code(code: CodeType, namespace: dict[str, Any], visited: set[FunctionType]) -> Iterator[object]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield from describe_code(constant, namespace, visited) if isinstance(constant, CodeType) else [constant]
    for name in code.co_names:
        if name in namespace:
            yield from describe_dependency(namespace[name], visited)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, keep the result on disk, and let other threads run meanwhile."""
    compiled = numba.njit(nogil=True, fastmath=FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = ForgivingCache(function)
    return cast(Function, compiled)
