"""The docstrings of the public interface describe every parameter, and no other."""

import inspect
import re
from dataclasses import is_dataclass
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import pathkin as pk
import pytest

MODULES = ["pathkin", *(f"pathkin.{name}" for name in ("retail", "dask", "sklearn", "datasets"))]
# Users get these from a call, and never build them.
RESULTS = (pk.Hierarchy, pk.Level, pk.Segments, pk.Trajectory, pk.Trips, pk.retail.Visits)
RESULTS += (pk.RouteHierarchy,)


def rows(thing, section="Args"):
    """The text for each name in a section. One row can describe several names."""
    found = re.search(rf"^{section}:\n((?:    .*\n?)+)", inspect.getdoc(thing) or "", re.MULTILINE)
    listed = re.findall(r"^    (\w[\w, ]*): (.*)", found[1], re.MULTILINE) if found else []
    return {name: text for names, text in listed for name in names.split(", ")}


def parameters(thing):
    return {name for name in inspect.signature(thing).parameters if name not in ("self", "cls")}


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("pathkin")


def public():
    """Each function, class, method and property once, with the module that exports it."""
    found = {}
    for module in map(import_module, MODULES):
        for thing in filter(callable, (getattr(module, name) for name in module.__all__)):
            found[thing] = module
            for name, member in inspect.getmembers_static(thing) if inspect.isclass(thing) else ():
                inner = (getattr(member, way, None) for way in ("fget", "func", "__func__"))
                member = next(filter(None, inner), member)
                if not name.startswith("_") and inspect.isfunction(member) and is_ours(member):
                    found.setdefault(member, module)
    return found


PUBLIC = public()


def is_built_by_users(kind):
    is_record = is_dataclass(kind) or issubclass(kind, tuple)
    return issubclass(kind, (pk.Measure, pk.retail.Store)) or not (is_record or kind in RESULTS)


def faults(thing, module):
    if not thing.__doc__ or thing.__doc__.startswith(f"{thing.__name__}("):
        yield "has no docstring"
    described = rows(thing)
    if inspect.isclass(thing) and not is_built_by_users(thing):
        return
    shared = rows(pk).keys() | rows(module).keys()
    for name in parameters(thing) - described.keys() - shared:
        yield f"does not describe {name}"
    for name in described.keys() - parameters(thing):
        yield f"describes {name}, which it does not take"
    for name, text in described.items():
        if other := re.match(r"As in `([\w.]+)`", text):
            scope = SimpleNamespace(**vars(pk) | vars(module), pathkin=pk)
            target = attrgetter(other[1])(scope)
            if name not in rows(target):
                yield f"refers to {other[1]} for {name}, which is not described there"


@pytest.mark.parametrize("module", MODULES)
def test_every_parameter_is_described(module):
    things = [(thing, home) for thing, home in PUBLIC.items() if home.__name__ == module]
    assert things
    assert [f"{x.__qualname__} {fault}" for x, home in things for fault in faults(x, home)] == []


def test_the_reference_has_every_public_name():
    pages = (Path(__file__).parents[2] / "docs" / "reference").glob("*.md")
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    listed = set(re.findall(r"^::: pathkin\.([\w.]+)$", text, re.MULTILINE))
    # The other modules are shown whole.
    names = {*pk.__all__, "dask", "sklearn", *(f"retail.{name}" for name in pk.retail.__all__)}
    assert names - listed == {"__version__"}
