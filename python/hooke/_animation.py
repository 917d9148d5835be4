"""A scene's own picture in motion, with Matplotlib."""

import math

import numpy
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from . import _core
from ._plots import plain
from ._scene import Scene
from ._table import Floats
from ._work import Work

# Of bodies, links, supports and actuators.
_COLORS = to_rgba_array(["#2f6fd0", "#555b66", "#a3a9b3", "#e08a1e"])
_LIGHT = numpy.array([-0.3, 0.6, 0.74])
# A round end is a half of this many corners.
_CORNERS = 20
_TRAIL_SECONDS = 2
_MOST_FRAMES = 10_000


class _Animation(FuncAnimation):
    def _repr_html_(self) -> str:
        return self.to_jshtml()

    def __del__(self) -> None:
        """Matplotlib would warn if it was never shown."""


def _camera(frames: list["_core.Frame"]) -> Floats:
    """Its rows are right, up and toward the viewer. It faces a motion that is flat."""
    ends = numpy.concatenate([own["rods"].reshape(-1, 8) for own in frames])
    corners = numpy.concatenate([own["triangles"].reshape(-1, 10) for own in frames])
    bodies = numpy.vstack([ends[ends[:, 7] == 0, :3], corners[corners[:, 9] == 0, :3]])
    extent = numpy.ptp(bodies, axis=0) if len(bodies) else numpy.zeros(3)
    if extent[2] <= 0.1 * extent.max():
        return numpy.eye(3)
    if extent[1] == 0:
        return numpy.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
    (a, b), (c, d) = ((math.cos(angle), math.sin(angle)) for angle in (0.5, 0.35))
    return numpy.array([[a, 0, -b], [-b * d, c, -a * d], [b * c, d, a * c]])


def _polygons(frame: "_core.Frame", camera: Floats) -> tuple[list[Floats], Floats]:
    """Their corners and colours, the farthest first."""
    rods, triangles = frame["rods"].reshape(-1, 8), frame["triangles"].reshape(-1, 10)
    ends, corners = (
        rods[:, :6].reshape(-1, 2, 3) @ camera.T,
        triangles[:, :9].reshape(-1, 3, 3) @ camera.T,
    )
    along = ends[:, 1] - ends[:, 0]
    half = numpy.linspace(-math.pi / 2, math.pi / 2, _CORNERS // 2)
    angles = numpy.arctan2(along[:, 1], along[:, 0])[:, None] + numpy.r_[half + math.pi, half]
    rims = rods[:, 6, None, None] * numpy.stack([numpy.cos(angles), numpy.sin(angles)], axis=2)
    outlines = numpy.repeat(ends[:, :, :2], _CORNERS // 2, axis=1) + rims

    normals = numpy.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    light = abs(normals @ _LIGHT) / numpy.maximum(numpy.linalg.norm(normals, axis=1), 1e-300)
    colors = _COLORS[numpy.r_[rods[:, 7], triangles[:, 9]].astype(int)]
    own = frame["colors"].reshape(-1, 3)
    colors[len(rods) :, :3] = numpy.where(numpy.isnan(own), colors[len(rods) :, :3], own)
    colors[len(rods) :, :3] *= 0.55 + 0.45 * light[:, None]

    # A support's large faces would hide what lies on them.
    depths = numpy.where(
        triangles[:, 9] == 2, corners[:, :, 2].min(axis=1), corners[:, :, 2].mean(axis=1)
    )
    order = numpy.argsort(numpy.r_[ends[:, :, 2].mean(axis=1) + rods[:, 6], depths], kind="stable")
    shapes = [*outlines, *corners[:, :, :2]]
    return [shapes[k] for k in order], colors[order]


def animate(
    scene: Scene, until: float, seconds: float, speed: float | None, fps: float
) -> FuncAnimation:
    if not (seconds > 0 and fps > 0 and (speed is None or speed > 0)):
        raise ValueError("seconds, speed and fps must be positive")
    if seconds * fps > _MOST_FRAMES:
        raise ValueError(f"a clip may have {_MOST_FRAMES} frames; raise speed, and lower seconds")
    with Work() as work:
        frames = _core.frames(scene._draft, (seconds, fps, speed), until, work)
    camera = _camera(frames)
    # One that pyplot knows would also be shown as a still picture.
    figure = Figure(figsize=(6, 4.5), dpi=80)
    FigureCanvasAgg(figure)
    ax = figure.add_axes((0.02, 0.02, 0.96, 0.88))
    shapes = PolyCollection([], linewidths=0.4)
    trails = LineCollection([], linewidths=1, zorder=0.5)
    ax.add_collection(shapes)
    ax.add_collection(trails)
    for frame in frames[:: max(len(frames) // 50, 1)]:
        corners = _polygons(frame, camera)[0]
        ax.update_datalim(numpy.concatenate([numpy.empty((0, 2)), *corners]))
    ax.set_aspect("equal", "datalim")
    ax.autoscale_view()
    ax.set_axis_off()
    figure.text(0.03, 0.94, plain(scene.title), size=13)
    if (factor := frames[0]["magnification"]) != 1:
        figure.text(0.03, 0.03, f"heights drawn {factor:g} times larger", size=10)
    clock = figure.text(0.97, 0.94, "", size=13, ha="right")
    interval = abs(frames[-1]["time"] - frames[0]["time"]) / (len(frames) - 1)
    digits = max(0, math.ceil(-math.log10(interval))) if interval else 0

    def draw(index: int) -> list[Artist]:
        corners, colors = _polygons(frames[index], camera)
        shapes.set(verts=corners, facecolors=colors, edgecolors=colors)
        recent = frames[max(0, index - round(_TRAIL_SECONDS * fps)) : index + 1]
        places = [own.reshape(-1, 3) @ camera[:2].T for frame in recent for own in frame["trails"]]
        paths = list(numpy.stack(places, axis=1)) if places else []
        trails.set(segments=paths, color=_COLORS[0], alpha=0.45)
        for text in list(ax.texts):
            text.remove()
        for place, words in frames[index]["labels"]:
            x, y = camera[:2] @ place
            ax.text(x, y, plain(words), size=9, ha="center", va="center")
        clock.set_text(f"t = {frames[index]['time']:.{digits}f} s")
        return []

    return _Animation(figure, draw, len(frames), interval=1000 / fps)
