"""Spell a value so that the text is the same in every process, and changes when the value does."""

import hashlib
import re
import sysconfig
from collections.abc import Mapping, Set
from functools import partial
from os import PathLike
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from fosr_cli.tables.adapters.tensors import as_array, is_tensor
from fosr_cli.tables.table import Table

LONGEST_LISTING = 80  # A longer collection is shown as a digest.
DEEPEST = 16  # A function may refer to an object, such as a logger, that leads on to much of the process.
_INSTALLED = re.compile(rf"(site|dist)-packages|^{re.escape(sysconfig.get_path('stdlib'))}")


def spelled(value: object) -> str:
    # PyTorch Geometric cuts out whatever follows a space between < and >, to be rid of addresses.
    return _spell(value, ()).replace("<", "\\x3c")


def _spell(value: Any, inside: tuple[int, ...]) -> str:
    """`inside` has the ids of the values being spelled, since a function may refer to itself."""
    if value is None or isinstance(value, (str, bytes, int, float, complex, np.generic, range)):
        return repr(value.item() if isinstance(value, np.generic) else value)
    if id(value) in inside or len(inside) > DEEPEST:
        return "..."
    spell = partial(_spell, inside=(*inside, id(value)))
    if isinstance(value, Mapping):
        return "{" + ", ".join(sorted(f"{spell(key)}: {spell(item)}" for key, item in value.items())) + "}"
    if isinstance(value, (list, tuple, Set)):
        text = f"[{', '.join(sorted(map(spell, value)) if isinstance(value, Set) else map(spell, value))}]"
        return text if len(text) <= LONGEST_LISTING else f"{len(value)} items #{_digest(text)}"
    if isinstance(value, (ModuleType, type)):
        return value.__name__
    if isinstance(value, PathLike):
        path = Path(value)
        return f"{str(path)!r} #{_digest(path.read_bytes())}" if path.is_file() else repr(str(path))
    if hasattr(value, "__array__"):
        array = as_array(value) if is_tensor(value) else np.asarray(value)
        content = spell(array.tolist()) if array.dtype.hasobject else array.tobytes()
        return f"{array.dtype}{list(array.shape)} #{_digest(content)}"
    name = getattr(value, "__name__", type(value).__name__).strip("<>")
    return f"{name} #{_digest(spell(_parts(value)))}"


def _parts(value: Any) -> object:
    """Return what decides how a function or another object behaves."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, FunctionType):
        # A library's functions count by their own code alone, and the user's with all that they use.
        is_installed = _INSTALLED.search(value.__code__.co_filename)
        names = () if is_installed else _names_in(value.__code__)
        used = {name: value.__globals__[name] for name in names if name in value.__globals__}
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, used
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, Table):
        return value.ends, value.labels(np.arange(value.num_nodes))
    if hasattr(value, "__dict__"):
        methods = {name: own for name, own in vars(type(value)).items() if isinstance(own, FunctionType)}
        return vars(value), methods if callable(value) else None
    return re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def _digest(content: str | bytes) -> str:
    return hashlib.sha256(content if isinstance(content, bytes) else content.encode()).hexdigest()[:12]
