"""Going through a scene step by step."""

import math
from collections.abc import Mapping
from typing import Any

import numpy
from numpy.typing import ArrayLike

from . import _core
from ._errors import SceneError
from ._scene import Keys, Scene, SceneLike
from ._table import Floats, listed
from ._work import Work, warn


class Simulation:
    """A scene's state, and the means to move it through time.

    How the time is cut into calls never changes a bit of the motion. Nor does `copy.copy` or
    pickling, which keep all that the method carries.

    >>> simulation = Simulation("simple-pendulum")
    >>> simulation.advance_to(0.5)
    >>> simulation.edit({"omega0": 0})
    >>> simulation["kinetic"]
    0.0

    Args:
        scene: A built-in scene's name, a path, TOML text, a dict or a `Scene`.
        set: Keys to change.
        endless: Whether it runs on past the scene's end. It then works out no `[[measure]]`.
    """

    def __init__(self, scene: SceneLike, set: Keys = None, *, endless: bool = False) -> None:
        self.__setstate__((Scene(scene, set), endless, None))
        self._warn()

    def advance_to(self, t: float) -> None:
        """Moves to a time, or to the end or a stopping event if that comes first.

        Raises:
            SimulationError: If it fails. It then stays at the last good state.
        """
        start, end = self.scene.span
        if math.isnan(t) or (t - self.time) * (end - start) < 0:
            raise ValueError(
                f"t = {t} is not ahead of the present, {self.time}; keep a copy to go back"
            )
        with Work() as work:
            self._own.advance_to(t, work)
        self._warn()

    def step(self) -> None:
        """Moves to the end of the method's next step, or to an event within it."""
        self._own.step(Work())
        self._warn()

    def edit(self, state: Mapping[str, float] | ArrayLike) -> None:
        """Changes some of the state by name, or all of it. The method starts afresh from there."""
        new = self.state
        if isinstance(state, Mapping):
            for name, value in state.items():
                if name not in self._places:
                    raise SceneError(f"the state has no {name}; it has {listed(self.names)}")
                new[self._places[name]] = value
        elif numpy.shape(state) == new.shape:
            new[:] = state
        else:
            raise ValueError(f"the state has the shape {new.shape}, not {numpy.shape(state)}")
        if not numpy.isfinite(new).all():
            raise ValueError("the state must be finite")
        self._own.set_state(new.tolist())

    def __getitem__(self, quantity: str) -> float:
        """The present value of a name or an expression, as `"kinetic/energy"`."""
        return self._own.value(quantity)

    @property
    def time(self) -> float:
        """The present time."""
        return self._own.time()

    @property
    def state(self) -> Floats:
        """A copy of the present state, in the order of `names`."""
        return self._own.present()["state"]

    @property
    def measures(self) -> dict[str, float]:
        """Each `[[measure]]` so far, and what the model reports beside its state."""
        return dict(self._own.present()["measures"])

    @property
    def has_ended(self) -> bool:
        """Whether it is at the scene's end, or an event has stopped it."""
        return self._own.is_stopped() or (not self._is_endless and self.time == self.scene.span[1])

    def _warn(self) -> None:
        # A warning's figures change as it runs, so each kind is given once.
        for warning in self._own.remarks()["warnings"]:
            kind = "".join(filter(str.isalpha, warning))[:20]
            if kind not in self._warned:
                self._warned.add(kind)
                warn(warning)

    def __getstate__(self) -> tuple[Scene, bool, bytes]:
        return self.scene, self._is_endless, self._own.save()

    def __setstate__(self, saved: tuple[Scene, bool, Any]) -> None:
        self.scene, self._is_endless, present = saved
        self._own = _core.Simulation(self.scene._draft, self._is_endless, present, Work())
        self.names = self.scene.names
        self._places = {name: k for k, name in enumerate(self.names)}
        self._warned: set[str] = set()

    def __repr__(self) -> str:
        return f"<Simulation of {self.scene.title!r} at t = {self.time:g} s>"
