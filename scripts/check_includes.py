"""Holds the #include lines to the table of components in docs/architecture.md, and finds circles among folders."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Graph = dict[str, set[str]]


def documented_graph() -> Graph:
    """Each component, with all that it may include: what its row names, and what those may."""
    rows = re.findall(r"^\| `([a-z/]+)/` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    graph = {name: set(re.findall(r"`([a-z/]+)`", needs)) for name, needs in rows}
    for name in graphlib.TopologicalSorter(graph).static_order():
        graph[name] = graph[name].union(*(graph[need] for need in graph[name]))
    return graph


def component_of(path: str, graph: Graph) -> str:
    return max((name for name in graph if path.startswith(name + "/")), key=len, default="")


def problems() -> list[str]:
    graph = documented_graph()
    built = {
        str(file.parent.relative_to(ROOT))
        for file in ROOT.glob("*/CMakeLists.txt")
        if "postern_component" in file.read_text()
    }
    found = [f"{name}/ is not in the table" for name in sorted(built - graph.keys())]
    folders: Graph = defaultdict(set)
    for file in sorted(file for name in built for file in (ROOT / name).rglob("*.[ch]pp")):
        path = file.relative_to(ROOT)
        own = component_of(str(path), graph)
        for included in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
            other = component_of(included, graph)
            if other != own and other not in graph.get(own, ()):
                found.append(f"{path} includes {included}, but {own} does not depend on {other}")
            # The files directly in a component are its interface, which its own folders may use.
            if str(Path(included).parent) not in (str(path.parent), own):
                folders[str(path.parent)].add(str(Path(included).parent))
    try:
        graphlib.TopologicalSorter(folders).prepare()
    except graphlib.CycleError as circle:
        found.append("these folders include each other: " + " <- ".join(circle.args[1]))
    return found


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
