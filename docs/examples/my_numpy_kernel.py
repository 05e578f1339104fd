# A starter for the CPU: gemmflops --plugin my_numpy_kernel.py --n 1024
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

device = "cpu"
TILE = 256  # The rows of C in one call. Try --define TILE=32,64,128


def decline(problem: SimpleNamespace) -> str | None:
    return None if problem.dtype in ("fp32", "fp64") else "this kernel takes fp32 and fp64"


def launch(a: NDArray[np.floating], b: NDArray[np.floating], c: NDArray[np.floating]) -> None:
    for first in range(0, len(a), TILE):
        np.matmul(a[first : first + TILE], b, out=c[first : first + TILE])
