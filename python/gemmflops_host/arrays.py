"""The program's matrices as NumPy arrays or PyTorch tensors, without a copy."""

import ctypes
import importlib.util
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any, Protocol


@dataclass(frozen=True)
class View:
    """How an operand lies in memory. Strides count elements."""

    element: str
    element_bytes: int
    shape: list[int]
    strides: list[int]

    @property
    def bytes(self) -> int:
        last = sum((size - 1) * step for size, step in zip(self.shape, self.strides, strict=True))
        return (last + 1) * self.element_bytes


class Arrays(Protocol):
    def refusal(self, element: str) -> str | None: ...

    def wrap(self, address: int, view: View) -> object: ...

    def run(self, work: Callable[[], object], stream: int | None) -> None: ...


def _import_with_own_blas(name: str) -> ModuleType:
    """The program's OpenBLAS has the same symbols, and would take over parts of the package's."""
    flags = sys.getdlopenflags()
    sys.setdlopenflags(flags | os.RTLD_DEEPBIND)
    try:
        return importlib.import_module(name)
    finally:
        sys.setdlopenflags(flags)


class NumPyArrays:
    def __init__(self, threads: int) -> None:
        # NumPy's own BLAS knows nothing of a control group's quota.
        for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ.setdefault(name, str(threads))
        self._numpy = _import_with_own_blas("numpy")
        if importlib.util.find_spec("scipy"):
            _import_with_own_blas("scipy.linalg")

    def refusal(self, element: str) -> str | None:
        if hasattr(self._numpy, element):
            return None
        try:
            importlib.import_module("ml_dtypes")  # It teaches NumPy the names.
        except ModuleNotFoundError:
            return f"NumPy has no {element}; install the package ml_dtypes"
        return None

    def wrap(self, address: int, view: View) -> object:
        memory = (ctypes.c_byte * view.bytes).from_address(address)
        strides = [step * view.element_bytes for step in view.strides]
        return self._numpy.ndarray(view.shape, view.element, memory, strides=strides)

    def run(self, work: Callable[[], object], stream: int | None) -> None:
        work()


class TorchTensors:
    """PyTorch shares the card's primary context with us, so pointers and streams carry over."""

    def __init__(self, ordinal: int) -> None:
        self._torch: Any = importlib.import_module("torch")
        cuda = self._torch.cuda
        self._device = self._torch.device("cuda", ordinal)
        cuda.set_device(self._device)
        self._pool = cuda.MemPool()
        self._idle = cuda.Stream()
        self._stream: Any = None

    def refusal(self, element: str) -> str | None:
        return None if hasattr(self._torch, element) else f"this PyTorch has no {element}"

    def wrap(self, address: int, view: View) -> object:
        # The interface has no names for bf16 and fp8, so it carries bytes.
        interface = {
            "shape": (view.bytes,),
            "typestr": "|u1",
            "data": (address, False),
            "version": 2,
        }
        memory = SimpleNamespace(__cuda_array_interface__=interface)
        elements = self._torch.as_tensor(memory, device=self._device)
        elements = elements.view(getattr(self._torch, view.element))
        return elements.as_strided(view.shape, view.strides)

    def run(self, work: Callable[[], object], stream: int | None) -> None:
        cuda = self._torch.cuda
        if self._stream is None:
            # The first launch compiles and tunes, and is never captured.
            self._stream = cuda.ExternalStream(stream, self._device)
            with cuda.stream(self._stream):
                work()
            return
        # The program captures these launches, so their temporaries need a pool that nothing else
        # draws on while the graph lives. PyTorch refuses to enter one on a stream that another
        # is capturing, so that is done on an idle one.
        with cuda.stream(self._idle), cuda.use_mem_pool(self._pool), cuda.stream(self._stream):
            work()
