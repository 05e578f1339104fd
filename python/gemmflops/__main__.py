"""Starts the program, with this environment's Python and cuBLAS."""

import os
import sys
from pathlib import Path


def environment() -> dict[str, str]:
    variables = dict(os.environ)
    variables.setdefault("GEMMFLOPS_PYTHON", sys.executable)
    # NVIDIA's package may be in another folder of the path than ours, beside PyTorch.
    for folder in sys.path:
        cublas = Path(folder, "nvidia", "cu13", "lib").absolute()
        if (cublas / "libcublasLt.so.13").exists():
            folders = (str(cublas), variables.get("LD_LIBRARY_PATH"))
            variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
            break
    return variables


def main() -> None:
    program = str(Path(__file__).parent / "bin" / "gemmflops")
    os.execve(program, [program, *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
