"""A scene run from its start to its end."""

from typing import TYPE_CHECKING

from . import _core
from ._scene import Keys, Scene, SceneLike
from ._table import Floats, Table
from ._work import PathLike, Work, notes_of, saving

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation

_MOST_CURVES = 4


class Run(Table):
    """The samples of a run: `t`, and the columns of `run.record` or else the state and energy.

    Attributes:
        scene: What was run.
        status: `"finished"`, `"stopped"` by an event, or `"failed"`, which also gives a warning.
        time: When it ended.
        state: The last good state, in the order of `scene.names`.
        measures: Each `[[measure]]`, and what the model reports beside its state.
        events: A row for each firing: `t`, `name`, and the state before any `set`.
        earthquakes: A row for each of those of spring blocks.
        steps, rejected, evaluations: The method's work.
        seconds: The wall time of the stepping.
    """

    def __init__(self, scene: Scene, ran: "_core.Ran") -> None:
        tables, last = ran["tables"], ran["last"]
        super().__init__(tables["samples"], scene.title)
        self.scene, self.status, self.seconds = scene, ran["status"], ran["seconds"]
        self.time = last["time"]
        self.state: Floats = last["state"]
        self.measures = dict(last["measures"])
        self.steps, self.rejected = last["steps"], last["rejected"]
        self.evaluations = last["evaluations"]
        events = tables["events"]
        events["names"] = events["names"] or ["t", "name"]
        self.events = Table(events, f"{scene.title}, events", {"name": ran["event_names"]})
        self.earthquakes = Table(tables["earthquakes"], f"{scene.title}, earthquakes")
        self.notes = notes_of(ran["remarks"])

    def animate(
        self, seconds: float = 8, speed: float | None = None, fps: float = 25
    ) -> "FuncAnimation":
        """The motion from its start, as a Matplotlib animation that plays in a notebook.

        Args:
            seconds: The most that the clip lasts.
            speed: Simulated seconds to each of its own. By default it is the lab's.
            fps: Frames a second.
        """
        from ._animation import animate

        return animate(self.scene, self.time, seconds, speed, fps)

    def _usual(self) -> list[str]:
        names = self.columns[1:]
        alike = [name for name in names if self.units.get(name) == self.units.get(names[0])]
        state = set(self.scene.names[: len(self.state) // 2]) if self.scene.kind != "ode" else ()
        alike = [name for name in alike if name in state] or alike
        # Of many, those at the ends are often held still.
        spacing = max(len(alike) // _MOST_CURVES, 1)
        return alike[spacing // 2 :: spacing][:_MOST_CURVES]

    def _headline(self) -> list[str]:
        measures = ", ".join(f"{name} = {value:.7g}" for name, value in self.measures.items())
        return [
            f"{self.title}: {self.status} at t = {self.time:.10g} s",
            f"{self.scene.method}: {self.steps} steps in {self.seconds:.2g} s; {len(self)} rows",
            *([measures] if measures else []),
        ]


def run(
    scene: SceneLike,
    set: Keys = None,
    *,
    checkpoint: PathLike | None = None,
    checkpoint_every: float = 60,
    resume: bool = False,
) -> Run:
    """Simulates a scene to its end, with the bits that `hooke run` gives.

    Args:
        scene: A built-in scene's name, a path, TOML text, a dict or a `Scene`.
        set: Keys to change, as `{"run.duration": 2}`.
        checkpoint: A file for the work in progress, with its rows. It is written every
            `checkpoint_every` seconds, on Ctrl-C and at the end.
        resume: Whether to go on from that file, if it is there.

    Raises:
        SceneError: If the scene is wrong.
        CheckpointError: If the checkpoint is damaged, or is of other work.
    """
    checked = scene if isinstance(scene, Scene) and not set else Scene(scene, set)
    with Work() as work:
        ran = _core.run(checked._draft, saving(checkpoint, checkpoint_every, resume), work)
    return Run(checked, ran)
