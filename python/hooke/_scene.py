"""Scenes, from any of the forms that they may be given in."""

import json
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy

from . import _core
from ._errors import SceneError
from ._work import PathLike

SceneLike: TypeAlias = "Scene | PathLike | Mapping[str, Any]"
Keys: TypeAlias = Mapping[str, Any] | None

_NAME = "the scene"
# The start of a line that sets a key or opens a table.
_TOML = re.compile(r"""\s*(\[|[\w.\-"' ]+=)""")


class Scene:
    """A model with its solver, its run and its measures, all checked. It never changes.

    Args:
        scene: A built-in scene's name, a path, a link, TOML text, or a dict of the same keys.
        set: Keys to change, as `{"model.angles.0": "30 deg"}`. `None` takes a key out.

    Raises:
        SceneError: If anything in it is wrong.
    """

    title: str
    description: str
    kind: str
    """That of its model."""
    method: str
    """As given or chosen."""
    methods: list[str]
    """Those that can serve its model."""
    dt: float | None
    """The step, unless the method is adaptive."""
    span: tuple[float, float]
    """The times of its start and its end."""

    def __init__(self, scene: "SceneLike | _core.Draft", set: Keys = None) -> None:
        self._draft = scene if isinstance(scene, _core.Draft) else draft_of(scene, set)
        vars(self).update(self._draft.describe())

    @property
    def names(self) -> list[str]:
        """Those of the state: the positions, and then the velocities."""
        return self._draft.names()

    def set(self, keys: Mapping[str, Any]) -> "Scene":
        """Another scene, with these keys changed."""
        return Scene(self, keys)

    def to_toml(self) -> str:
        """Its text, with every change. Comments are kept."""
        return self._draft.to_toml(False)

    def save(self, path: PathLike) -> None:
        """Writes a file that the lab and the `hooke` command open. Measured data go inside it."""
        Path(path).write_text(self._draft.to_toml(True), encoding="utf-8")

    def __setattr__(self, name: str, value: object) -> None:
        if name != "_draft":
            raise AttributeError("a scene never changes; `scene.set({KEY: VALUE})` gives another")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, source_of(self._draft)

    def __repr__(self) -> str:
        start, end = self.span
        return f"<Scene {self.title!r}: {self.kind} under {self.method}, {start:g} to {end:g} s>"


def scenes() -> list[str]:
    """The names of the built-in scenes."""
    return _core.built_in_scenes()


def source_of(draft: _core.Draft) -> tuple[str, str, str]:
    """What another process needs to make the draft again."""
    return draft.to_toml(True), draft.name, os.path.abspath(draft.path or _NAME)


def _restore(text: str, name: str, path: str) -> Scene:
    return Scene(_core.Draft(text, name, path))


def draft_of(scene: SceneLike, keys: Keys) -> _core.Draft:
    """It is not checked yet, since a sweep may vary a key that it lacks."""
    if isinstance(scene, Scene):
        draft = scene._draft
    elif isinstance(scene, Mapping):
        dotted = {key: own for key, own in scene.items() if "." in key}
        plain = {key: own for key, own in scene.items() if key not in dotted}
        draft = _with_keys(_from_text(_document({"format": 1} | plain)), dotted)
    elif isinstance(scene, str) and _is_text(scene):
        draft = _from_text(scene)
    elif isinstance(scene, str | os.PathLike):
        # The working folder may change before the scene's own files are read.
        draft = _core.Draft.open(os.path.abspath(scene) if os.path.isfile(scene) else scene)
    else:
        raise TypeError(
            f"a scene is a name, a path, TOML text, a dict or a Scene, not {type(scene).__name__}"
        )
    return _with_keys(draft, keys) if keys else draft


def _is_text(scene: str) -> bool:
    return "\n" in scene.strip() or bool(_TOML.match(scene) and not os.path.isfile(scene))


def _from_text(text: str) -> _core.Draft:
    return _core.Draft(text, _NAME, os.path.abspath(_NAME))


def _document(scene: Mapping[str, Any]) -> str:
    tables = {key: own for key, own in scene.items() if isinstance(own, Mapping)}
    lines = _entries({key: own for key, own in scene.items() if key not in tables}, "")
    for key, own in tables.items():
        lines += ["", f"[{_name(key)}]", *_entries(own, f"{key}.")]
    return "\n".join(lines) + "\n"


def _name(name: object) -> str:
    return str(name) if re.fullmatch(r"[\w-]+", str(name), re.ASCII) else toml(str(name), "")


def _entries(table: Mapping[Any, Any], path: str) -> list[str]:
    present = ((name, own) for name, own in table.items() if own is not None)
    return [f"{_name(name)} = {toml(own, f'{path}{name}')}" for name, own in present]


def dotted(key: object) -> str:
    """A key's dotted name, which must be text."""
    if not isinstance(key, str):
        raise SceneError(f'a key must be text, as "model.parameters.{key}"')
    return key


def _with_keys(draft: _core.Draft, keys: Mapping[str, Any]) -> _core.Draft:
    changes = [(dotted(key), None if own is None else toml(own, key)) for key, own in keys.items()]
    return draft.with_keys(changes)


def toml(value: Any, key: str) -> str:
    """The value, on one line. `key` is what an error calls it."""
    if isinstance(value, bool | numpy.bool_):
        return "true" if value else "false"
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False).replace("\x7f", "\\u007f")
    # The second is SymPy's, as pi/2.
    if isinstance(value, numbers.Real) or getattr(value, "is_comparable", None) is True:
        return repr(float(value)).removesuffix(".0") if value else repr(float(value))
    if isinstance(value, numpy.ndarray):
        return toml(value.tolist(), key)
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_entries(value, f"{key}.")) + " }"
    if isinstance(value, Iterable) and not isinstance(value, set | frozenset | bytes):
        return "[" + ", ".join(toml(own, key) for own in value) + "]"
    raise SceneError(
        f"{key} must be made of real numbers, text, lists and dicts, not {type(value).__name__}",
        key,
    )
