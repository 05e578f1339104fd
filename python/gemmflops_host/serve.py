"""What the worker calls, from src/plugin/python/interpreter.hpp. No exception may leave it."""

import ctypes
import functools
import inspect
import json
import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from . import failures, kernel_file
from .arrays import Arrays, NumPyArrays, TorchTensors, View

# The pointers of `Operands`, in src/core/problem.hpp.
_OPERANDS = ("a", "b", "c0", "c", "bias", "a_scales", "b_scales", "expert_offsets")
_Pointers = ctypes.c_size_t * len(_OPERANDS)


class DeclinedError(Exception):
    pass


@functools.cache
def _module(file: bytes, defines: tuple[tuple[str, str], ...]) -> ModuleType:
    return kernel_file.load(Path(os.fsdecode(file)), dict(defines))


class Launcher:
    """A kernel made ready for one problem."""

    def __init__(self, request: dict[str, Any]) -> None:
        gpu = request["gpu"]
        self._arrays: Arrays = NumPyArrays(request["threads"]) if gpu is None else TorchTensors(gpu)
        module = _module(bytes(request["file"]), tuple(request["defines"].items()))
        problem = SimpleNamespace(**request["problem"])
        self._launch = module.launch
        self._parameters = list(inspect.signature(self._launch).parameters)[3:]
        self._views = {name: View(**view) for name, view in request["views"].items()}
        self._values = {
            name: getattr(problem, name) for name in ("alpha", "beta", "activation", "batch")
        }
        self._values["problem"] = problem
        self._calls: dict[bytes, Callable[[], object]] = {}

        if lacking := [name for name in request["needs"] if name not in self._parameters]:
            raise DeclinedError(f"its launch has no parameter named {', '.join(lacking)}")
        if reason := getattr(module, "decline", lambda problem: None)(problem):
            raise DeclinedError(
                reason if isinstance(reason, str) else "the plugin declines this case"
            )
        for view in self._views.values():
            if refusal := self._arrays.refusal(view.element):
                raise DeclinedError(refusal)

    def _bind(self, pointers: bytes) -> Callable[[], object]:
        values = dict(self._values)
        for name, address in zip(_OPERANDS, _Pointers.from_buffer_copy(pointers), strict=True):
            view = self._views.get(name)
            values[name] = self._arrays.wrap(address, view) if view else None
        named = {name: values[name] for name in self._parameters if name in values}
        return functools.partial(self._launch, values["a"], values["b"], values["c"], **named)

    def launch(self, operands: int, stream: int | None) -> None:
        pointers = ctypes.string_at(operands, ctypes.sizeof(_Pointers))
        call = self._calls.get(pointers)
        if call is None:
            call = self._calls[pointers] = self._bind(pointers)
        self._arrays.run(call, stream)


_launchers: dict[int, Launcher] = {}
# The latest answer, which stays valid until the next.
_answer: list[ctypes.Array[ctypes.c_char]] = []


def _reply(**answer: str) -> int:
    text = json.dumps(answer, ensure_ascii=False).encode(errors="replace")
    _answer[:] = [ctypes.create_string_buffer(text)]
    return ctypes.addressof(_answer[0])


def _versions() -> str:
    packages = [name for name in ("torch", "triton", "numpy") if name in sys.modules]
    versions = [f"{name} {getattr(sys.modules[name], '__version__', '')}" for name in packages]
    return ", ".join([f"Python {platform.python_version()}", *versions])


def _prepare(number: int, request: bytes) -> int:
    try:
        asked = json.loads(request)
        _launchers[number] = Launcher(asked)
        if asked["gpu"] is None and "torch" in sys.modules:
            # Unlike NumPy, it can't be loaded so that it keeps to its own symbols.
            caveat = "PyTorch's calls to BLAS reach the program's library here, and not its own"
            return _reply(variant=_versions(), caveat=caveat)
        return _reply(variant=_versions())
    except DeclinedError as reason:
        return _reply(declined=str(reason))
    except BaseException as error:
        return _reply(error=failures.in_words(error))


def _launch(number: int, operands: int, stream: int | None) -> int:
    try:
        _launchers[number].launch(operands, stream)
        return 0
    except BaseException as error:
        return _reply(error=failures.in_words(error))


def _release(number: int) -> None:
    _launchers.pop(number, None)


_FUNCTIONS = (
    ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64, ctypes.c_char_p)(_prepare),
    ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)(_launch),
    ctypes.CFUNCTYPE(None, ctypes.c_int64)(_release),
)


def connect(table: int) -> None:
    """Writes the three functions to the worker's table."""
    # The worker ends without Python's own shutdown, which would flush it.
    sys.stdout = sys.stderr
    slots = (ctypes.c_void_p * len(_FUNCTIONS)).from_address(table)
    slots[:] = [ctypes.cast(function, ctypes.c_void_p).value for function in _FUNCTIONS]
