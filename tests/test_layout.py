"""The package's shape: imports point one way, and the keywords that editors see are the real ones."""

import ast
import graphlib
import inspect
import os
import subprocess
import sys

from oracles import ROOT

import fosr_cli
from fosr_cli.api.keywords import RewireOptions
from fosr_cli.methods import METHODS
from fosr_cli.rewiring.shared_options import SHARED

LAYERS = ["errors", "core", "tables", "spectral", "formats", "measures", "methods", "rewiring", "experiments"]
LAYERS += ["api", "pyg", "cli"]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "fosr_cli").rglob("*.py")
    if path.parent.name != "fosr_cli" or path.stem == "errors"
}


def imports(module):
    """Return the package's modules that one imports, anywhere in it."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom):
            found |= {name if (name := f"{node.module}.{one.name}") in MODULES else node.module for one in node.names}
    return found & MODULES.keys()


def test_each_part_imports_only_from_those_below_it():
    def layer(module):
        return LAYERS.index(module.split(".")[1])

    assert [(one, other) for one in MODULES for other in imports(one) if layer(other) > layer(one)] == []


def test_there_is_no_import_cycle():
    assert len(list(graphlib.TopologicalSorter({one: imports(one) for one in MODULES}).static_order())) == len(MODULES)


def test_editors_and_dir_see_every_keyword_and_function():
    own = {parameter.name for method in METHODS.values() for parameter in method.parameters}
    assert set(RewireOptions.__annotations__) == own | SHARED.keys() - {"k"}
    assert set(inspect.signature(fosr_cli.rewire).parameters) >= own | SHARED.keys()
    functions = [getattr(fosr_cli, name) for name in dir(fosr_cli) if name[0].islower()]
    assert len(functions) >= 11 and all(">>>" in function.__doc__ for function in functions)


def test_a_cached_kernel_follows_a_change_to_what_it_calls(tmp_path):
    head = "from fosr_cli.core.compiled import kernel\n"
    (tmp_path / "outer.py").write_text(f"{head}from inner import step\n@kernel\ndef twice():\n    return 2 * step()")
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}", "PYTHONDONTWRITEBYTECODE": "1"}
    script = [sys.executable, "-c", "import outer; print(outer.twice.sized(1e9)())"]
    for size in (1, 4):
        (tmp_path / "inner.py").write_text(f"{head}SIZE = {size}\n@kernel\ndef step():\n    return SIZE")
        assert int(subprocess.check_output(script, env=environment | {"NUMBA_CACHE_DIR": str(tmp_path)})) == 2 * size
    assert list(tmp_path.rglob("*twice*.nbc"))


def test_every_kernel_has_the_same_cache_key_in_every_process():
    with_kernels = sorted(name for name, path in MODULES.items() if "kernel\ndef " in path.read_text())
    script = f"""
import importlib
for module in map(importlib.import_module, {with_kernels}):
    print(*(one._fingerprint for one in vars(module).values() if hasattr(one, "_dispatcher")))
"""
    first, second = (subprocess.check_output([sys.executable, "-c", script], cwd=ROOT) for _ in range(2))
    assert first == second and len(first.split()) > 100
