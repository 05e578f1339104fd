"""Loads a user's file, with the globals that --define gives it."""

import ast
import sys
from collections import ChainMap
from pathlib import Path
from types import ModuleType


class _Pinned(ChainMap[str, object]):
    """A file's top-level names. Its own `TILE = 64` is only a default, and loses to the flag."""

    def __init__(self, names: dict[str, object], defines: dict[str, object]) -> None:
        super().__init__(names)
        names.update(defines)
        self._defines = defines

    def __setitem__(self, name: str, value: object) -> None:
        super().__setitem__(name, self._defines.get(name, value))


def _value_of(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


_folders: list[Path] = []


def _import_from(folder: Path) -> None:
    """As for a script. Two plugins' folders may each hold a `helpers.py` of their own."""
    if _folders == [folder]:
        return
    for earlier in _folders:
        if str(earlier) in sys.path:
            sys.path.remove(str(earlier))
        for name, module in list(sys.modules.items()):
            own = earlier / name.partition(".")[0]
            file = Path(file_of(module) or "")
            if file == own.with_suffix(".py") or file.is_relative_to(own):
                del sys.modules[name]
    _folders[:] = [folder]
    sys.path.insert(0, str(folder))


def file_of(module: object) -> str | None:
    # Some modules make up any attribute that they are asked for.
    file = getattr(module, "__dict__", {}).get("__file__")
    return file if isinstance(file, str) else None


def load(file: Path, defines: dict[str, str]) -> ModuleType:
    _import_from(file.parent)
    module = ModuleType(f"gemmflops_plugin_{abs(hash((file, *defines.items())))}")
    module.__file__ = str(file)
    code = compile(file.read_bytes(), file, "exec")
    # Triton and dataclasses look a function's module up by its name.
    sys.modules[module.__name__] = module
    values = {name: _value_of(text) for name, text in defines.items()}
    exec(code, vars(module), _Pinned(vars(module), values))
    return module
