"""Exceptions in words, for a row's reason."""

import sys
import traceback
from pathlib import Path

_MOST_FRAMES = 10
_MOST_LETTERS = 2000


def missing_package(name: str | None) -> str:
    return (
        f"it needs the Python package '{name}', which {sys.executable} lacks; "
        "install it, or name another Python in GEMMFLOPS_PYTHON"
    )


def in_words(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        return missing_package(error.name)
    frames = [
        f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}: {frame.line}"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).parent != Path(__file__).parent
    ]
    if len(frames) > _MOST_FRAMES:
        frames[_MOST_FRAMES // 2 : -_MOST_FRAMES // 2] = ["..."]
    message = " ".join("".join(traceback.format_exception_only(error)).split())
    words = message[:_MOST_LETTERS]
    if frames:
        words += f" (traceback: {' > '.join(frames)})"
    if error.__cause__ is not None:
        words += f"; caused by {repr(error.__cause__)[:_MOST_LETTERS]}"
    return words
