#!/usr/bin/env python3
"""Fails if two modules of a crate use each other. A parent and its own descendants may."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]

COMMENT_OR_STRING = re.compile(
    r'//[^\n]*|\'(?:\\.|[^\\\'])\'|r(#+)".*?"\1|"(?:\\.|[^"\\])*"', re.DOTALL
)
USE = re.compile(r"\buse\s+([\w:{}*,\s]+);")
PATH = re.compile(r"\b(?:crate|super)(?:::\w+)+")


def code_of(file: Path) -> str:
    """Without comments, strings, and the unit tests at its end."""
    code = COMMENT_OR_STRING.sub("", file.read_text(encoding="utf-8"))
    return re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", code)[0]


def imports(code: str) -> Iterator[tuple[str, Module]]:
    """Each name that a `use` brings in, with its path."""
    for tree in USE.findall(code):
        prefixes: list[Module] = [()]
        for text, delimiter in re.findall(r"([^{},]*)([{},]|$)", tree):
            written, _, alias = " ".join(text.split()).partition(" as ")
            path = prefixes[-1] + tuple(
                part for part in written.split("::") if part not in ("", "self")
            )
            if delimiter == "{":
                prefixes.append(path)
            elif written:
                yield alias or path[-1], path
            if delimiter == "}":
                prefixes.pop()


class Crate:
    def __init__(self, source: Path) -> None:
        self.code: dict[Module, str] = {}
        for file in sorted(source.rglob("*.rs")):
            parts = file.relative_to(source).with_suffix("").parts
            if "tests" not in parts:
                self.code[parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts] = code_of(
                    file
                )
        self.imports = {module: dict(imports(code)) for module, code in self.code.items()}

    def owner(self, module: Module, path: Module) -> Module:
        """The module that defines what `path` names within `module`, through any re-exports."""
        for part in path:
            if part == "crate":
                module = ()
            elif part == "super":
                module = module[:-1]
            elif (*module, part) in self.code:
                module = (*module, part)
            else:
                onward = self.imports[module].get(part)
                # An inline module may import an item of the file that it stands in.
                if not onward or onward[0] == part or onward == ("crate", *module, part):
                    return module
                return self.owner(module, onward)
        return module

    def cycle(self) -> list[Module] | None:
        """A use counts for the two siblings that hold its ends."""
        order: graphlib.TopologicalSorter[Module] = graphlib.TopologicalSorter()
        for module, code in self.code.items():
            written = (tuple(path.split("::")) for path in PATH.findall(code))
            for path in (*(path for _, path in imports(code)), *written):
                used = self.owner(module, path)
                depth = next((k for k, (a, b) in enumerate(zip(module, used)) if a != b), None)
                if depth is not None:
                    order.add(module[: depth + 1], used[: depth + 1])
        try:
            order.prepare()
        except graphlib.CycleError as error:
            return list(reversed(error.args[1]))
        return None


def main(sources: list[str]) -> int:
    cycles = {source: cycle for source in sources if (cycle := Crate(Path(source)).cycle())}
    for source, cycle in cycles.items():
        print(
            f"{source}: {' uses '.join('::'.join(module) for module in cycle)}",
            file=sys.stderr,
        )
    return int(bool(cycles))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
