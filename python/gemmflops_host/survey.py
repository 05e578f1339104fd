"""Imports a kernel's file once, in a process of its own, and says what a run must know beforehand.

The question and the answer are JSON files in the folder that is run. Paths are lists of bytes.
"""

import importlib.util
import json
import math
import os
import re
import signal
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from . import failures, kernel_file


class RefusedError(Exception):
    """The run is not to start."""


def _shared_library() -> Path:
    # A Python that is linked statically often has the library too, and doesn't name it.
    name = f"libpython{sysconfig.get_config_var('LDVERSION')}.so.1.0"
    folder = Path(sysconfig.get_config_var("LIBDIR"))
    architecture = sysconfig.get_config_var("MULTIARCH") or ""
    for place in (folder, folder / architecture, Path(sys.base_prefix, "lib")):
        if (place / name).exists():
            return place / name
    raise RefusedError(
        f"{sys.executable} has no {name}; install it (it comes with python3-dev, or conda's "
        "libpython), or name another Python in GEMMFLOPS_PYTHON"
    )


def _first_that_loads(file: Path, combinations: list[dict[str, str]]) -> ModuleType | None:
    for defines in combinations:
        try:
            return kernel_file.load(file, defines)
        except (ModuleNotFoundError, SyntaxError) as error:
            raise RefusedError(failures.in_words(error)) from error
        except BaseException:  # Its worker will meet that again, and give it a row.
            continue
    return None


def _is_for_cpu(module: ModuleType) -> bool:
    if not callable(getattr(module, "launch", None)):
        raise RefusedError("it defines no launch(a, b, c); see docs/examples/my_kernel.py")
    device = str(getattr(module, "device", "gpu"))
    if device.partition(":")[0] not in ("cpu", "gpu", "cuda"):
        raise RefusedError(f'it sets device to {device!r}; write "cpu" or "gpu"')
    needed = "numpy" if device == "cpu" else "torch"
    if importlib.util.find_spec(needed) is None:
        hint = "" if device == "cpu" else '; a kernel for NumPy sets device = "cpu"'
        raise RefusedError(failures.missing_package(needed) + hint)
    return device == "cpu"


def _imported_files(already: set[str], own: str) -> list[list[int]]:
    modules = sorted(item for item in sys.modules.items() if item[0] not in already)
    files = (kernel_file.file_of(module) for name, module in modules if name != own)
    return [list(os.fsencode(file)) for file in files if file]


def main() -> None:
    folder = Path(sys.argv[0])
    question = json.loads((folder / "question.json").read_bytes())
    file = Path(os.fsdecode(bytes(question["file"])))
    answer: dict[str, object] = {}

    def tell(**facts: object) -> None:
        answer.update(facts)
        (folder / "answer.json").write_text(json.dumps(answer))

    try:
        # This much is known even if the import crashes or hangs.
        tell(
            executable=list(os.fsencode(sys.executable)),
            library=list(os.fsencode(_shared_library())),
            cpu=re.search(rb"""(?m)^device\b.*= *["']cpu""", file.read_bytes()) is not None,
            imports=[],
        )
        signal.alarm(math.ceil(question["seconds"]))
        already = set(sys.modules)
        module = _first_that_loads(file, question["combinations"])
        if module is not None:
            tell(imports=_imported_files(already, module.__name__), cpu=_is_for_cpu(module))
    except (RefusedError, OSError) as error:
        tell(refused=str(error).encode(errors="replace").decode())
    os._exit(0)  # A thread that the file has started must not keep the run waiting.
