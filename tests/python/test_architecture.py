"""Dependencies point one way, as docs/architecture.md says."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "python" / "pathkin"


def name_of(file):
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


FILES = {name_of(file): file for file in PACKAGE.rglob("*.py")}


def imports_of(file):
    """Wherever they stand: in a function, or only for the type checker."""
    found = set()
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                found.add(name if name in FILES or name == "pathkin._core" else node.module)
    return found & set(FILES)


IMPORTS = {name: imports_of(file) for name, file in FILES.items()}


def reached_from(name):
    reached, waiting = set(), [name]
    while waiting:
        new = IMPORTS[waiting.pop()] - reached
        reached |= new
        waiting += new
    return reached


def test_python_has_no_import_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(FILES) > 50


def test_reading_writing_and_drawing_know_no_collection_or_result():
    low = [name for name in FILES if re.match(r"pathkin\._(read|write|plot)\b", name)]
    assert [name for name in low if "pathkin._trajectories" in reached_from(name)] == []


def test_nothing_depends_on_the_command_line():
    commands = {name for name in FILES if name.startswith("pathkin.cli")}
    assert [name for name in FILES.keys() - commands if IMPORTS[name] & commands] == []


def rust_files_with(pattern, *, bindings):
    files = [
        file for file in (ROOT / "src").rglob("*.rs") if (file.parent.name == "python") == bindings
    ]
    assert files
    return [
        file.relative_to(ROOT).as_posix()
        for file in files
        if re.search(pattern, file.read_text(encoding="utf-8"))
    ]


def test_the_core_knows_nothing_of_python_or_the_command_line():
    assert rust_files_with(r'feature = "python"|pyo3|\bpython::', bindings=False) == ["src/lib.rs"]
    assert rust_files_with(r"[ (`\"]--[a-z]", bindings=False) == []


def test_the_bindings_import_no_python_module():
    assert rust_files_with(r"\bimport\w*!?\(|\.import\b", bindings=True) == []
