"""What each folder may import, as docs/architecture.md says."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "firmware": {"drivers", "store", "vision"},
    "drivers": set(),
    "vision": set(),
    "store": {"vision.arrays", "vision.geometry"},
}
OURS = {*MAY_IMPORT, "bench", "docs", "tests"}
HARDWARE = {"RPi", "gpiod", "gpiozero", "lgpio", "libcamera", "picamera2", "smbus", "smbus2", "spidev"}


def imports_in(source, package):
    """Full dotted names, wherever the import stands and however it is written."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
            case ast.Call(args=[ast.Constant(str(name)), *_]):
                if ast.unparse(node.func).endswith(("import_module", "__import__")):
                    yield resolve_name(name, package)


@cache
def imports_of(folder):
    paths = [path.relative_to(ROOT) for path in (ROOT / folder).rglob("*.py")]
    assert paths
    return [
        (path.as_posix(), name)
        for path in paths
        for name in imports_in((ROOT / path).read_text("utf-8"), ".".join(path.parent.parts))
    ]


def is_in(name, modules):
    return any(f"{name}.".startswith(f"{module}.") for module in modules)


def test_every_way_to_import_is_seen():
    source = "import a.b as c\nfrom .. import d\ndef f():\n from .e import g\n importlib.import_module('h')"
    assert set(imports_in(source, "top.inner")) == {"a.b", "top.d", "top.inner.e.g", "h"}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_what_it_may(folder):
    allowed = {folder, *MAY_IMPORT[folder]}
    assert [(path, it) for path, it in imports_of(folder) if is_in(it, OURS) and not is_in(it, allowed)] == []


@pytest.mark.parametrize("folder", sorted(MAY_IMPORT.keys() - {"drivers"}))
def test_only_drivers_import_a_hardware_library(folder):
    assert [(path, it) for path, it in imports_of(folder) if is_in(it, HARDWARE)] == []


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_no_private_name_is_imported(folder):
    private = [(path, it) for path, it in imports_of(folder) if "._" in it and not it.endswith("__")]
    assert private == []
