"""An extension of Griffe, which reads the docstrings for the Python reference.

In the source, one row can describe several parameters, and a module's `Args` hold for all the calls
in it. On the site, every parameter of every call has a row of its own.
"""

import re
from collections.abc import Iterator
from typing import Any

import griffe

SECTION = re.compile(r"^(Args|Attributes):\n((?:    .*\n?)+)", re.MULTILINE)
ROW = re.compile(r"^    (\w[\w, ]*): (.*(?:\n        .*)*)", re.MULTILINE)
REFERENCE = re.compile(r"(?<=As in )`([\w.]+)`|`(pathkin\.[\w.]+)`")


class Docstrings(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for thing in descendants(pkg):
            own = rows(thing, "Args")
            if thing.is_class and not own:
                # Users get such a class from a call, and never build it.
                thing.members.pop("__init__", None)
            if thing.docstring and not thing.is_module:
                rewrite(thing, rows(pkg, "Args") | rows(thing.module, "Args") | own)


def descendants(parent: griffe.Object) -> Iterator[griffe.Object]:
    for member in list(parent.members.values()):
        if not member.is_alias:
            yield member
            yield from descendants(member)


def rows(thing: griffe.Object, section: str) -> dict[str, str]:
    body = dict(SECTION.findall(thing.docstring.value if thing.docstring else "")).get(section, "")
    return {name: text for names, text in ROW.findall(body) for name in names.split(", ")}


def rewrite(thing: griffe.Object, known: dict[str, str]) -> None:
    def link(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        path = name.removeprefix("pathkin.")
        # A name that the package does not export is one of the subpackage, such as `retail`.
        is_exported = path.split(".")[0] in thing.package.members
        home = thing.path.split(".")[: 1 if is_exported else 2]
        return f"[`{name}`][{'.'.join([*home, path])}]"

    names = [parameter.name for parameter in getattr(thing, "parameters", ())]
    sections = {
        "Args": {name: known[name] for name in names if name in known},
        "Attributes": rows(thing, "Attributes"),
    }
    prose, *ending = re.split(r"\n(?=Returns:|Warns:)", SECTION.sub("", thing.docstring.value))
    tables = [
        f"{title}:\n" + "\n".join(f"    {name}: {text}" for name, text in table.items())
        for title, table in sections.items()
        if table
    ]
    thing.docstring.value = REFERENCE.sub(link, "\n\n".join([prose.strip(), *tables, *ending]))
