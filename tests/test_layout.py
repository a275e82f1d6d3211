"""The rules that keep the library small and its users' notebooks running."""

import ast
import re
from pathlib import Path

import pytest

from lsalib.report import notebooks

ROOT = Path(__file__).parents[1]
LAYERS = ["_fast", "text", "latent", "network", "study", "report", "coursework"]
MANUAL = "\n".join(path.read_text("utf-8") for path in (ROOT / "book" / "manual").glob("*.md"))
WHOLE_MODULES = re.findall(r"automodule:: (\S+)\n +:members:\n", MANUAL)


def imported(source):
    """Pairs of a module of lsalib and a name that is taken from it."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("lsalib"):
            yield from ((node.module, alias.name) for alias in node.names)


@pytest.mark.parametrize("folder", LAYERS)
def test_a_folder_imports_only_from_those_above_it(folder):
    below = LAYERS[LAYERS.index(folder) + 1 :]
    for path in (ROOT / "lsalib" / folder).rglob("*.py"):
        used = {f"{module}.{name}".split(".")[1] for module, name in imported(path.read_bytes())}
        assert not used & set(below), path


@pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").rglob("*.ipynb")), ids=lambda p: p.stem
)
def test_a_notebook_imports_only_documented_names(path):
    cells = notebooks.code_cells(notebooks.read(path))
    code = re.sub(r"(?m)^\s*[%!]\w.*", "", "\n".join(cell["source"] for cell in cells))
    for module, name in imported(code):
        assert "._" not in f"{module}.{name}"
        assert module in WHOLE_MODULES or re.search(rf"\b{name}\b", MANUAL), f"{module}.{name}"
