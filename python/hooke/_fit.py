"""Fitting a scene's keys to measurements."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy

from . import _core
from ._data import Data, name_and_text
from ._scene import Keys, Scene, SceneLike, dotted
from ._table import Floats, Summarised
from ._work import Work, notes_of

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes


class Fit(Summarised):
    """The values of keys that fit some measurements best. `fit["model.damping"]` is one.

    Attributes:
        values: Each key's.
        errors: Each key's standard error. It is not finite where the data cannot tell.
        correlations: A row and a column for each key.
        rms: Of the residuals.
        scene: The scene with the fitted values.
        pieces: How many stretches of the data were each given a start of their own.
        t: The times of the data.
        data: Each quantity's measurements, with NaN for an empty cell.
        residuals: Each quantity's, as the data less the fit.
    """

    def __init__(self, own: "_core.Fitted") -> None:
        estimates, curves = own["estimates"], own["curves"]
        self.values = {key: value for key, value, _, _ in estimates}
        self.errors = {key: error for key, _, error, _ in estimates}
        self.correlations: Floats = numpy.array([row for *_, row in estimates])
        self.rms, self.pieces, self.scene = own["rms"], own["pieces"], Scene(own["draft"])
        self.t = own["times"]
        self.data = {name: arrays[0] for name, arrays in curves}
        self.residuals = {name: -arrays[2] for name, arrays in curves}
        self._curves = {name: arrays[1].reshape(-1, 2) for name, arrays in curves}
        self.notes = notes_of(own["remarks"])

    def __getitem__(self, key: str) -> float:
        return self.values[key]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each key, with its `value` and `error`."""
        import pandas

        return pandas.DataFrame({"value": self.values, "error": self.errors})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the data and the fit, and in a new figure the residuals too. Returns the axes."""
        from ._plots import plot_fit

        return plot_fit(self.scene.title, self.t, self.data, self._curves, self.residuals, ax)

    def _summary(self) -> tuple[list[str], list[list[str]]]:
        rows = [[key, f"{own:.7g}", f"{self.errors[key]:.2g}"] for key, own in self.values.items()]
        line = f"{self.scene.title}: a fit whose residuals have an rms of {self.rms:.4g}"
        return [line], [["key", "value", "error"], *rows]


def fit(
    scene: SceneLike,
    data: Data,
    keys: str | Sequence[str],
    match: Mapping[str, str | int] | None = None,
    set: Keys = None,
    *,
    time: str | int | None = None,
    trial: str | int | None = None,
    piece: float | None = None,
) -> Fit:
    """Finds the values of numeric keys that fit measurements, from a poor guess too.

    Args:
        scene: Its values of the keys are the guess.
        data: A dict of arrays, a data frame, or a file as a logger or a spreadsheet saves it.
        keys: Those to find, as `["model.lengths.0", "model.angles.0"]`.
        match: Each quantity, with the column that measures it: a header, or a number from 0. By
            default every column of a dict or a data frame is named for its quantity.
        set: Keys to change.
        time: The column of the time. By default it is `t`, or else the first.
        trial: The column that tells trials apart, if there are several.
        piece: Cuts the data into pieces of so many seconds, each with a fitted start. By default
            only a chaotic motion is cut.

    Raises:
        SceneError: If a key, a quantity or a column is wrong.
        NotFoundError: If nothing fits.
    """
    headers = list(map(str, data.keys())) if hasattr(data, "keys") else []
    if time is None:
        time = "t" if "t" in headers else headers[0] if headers else 0
    others = [str(own) for own in (time, trial) if own is not None]
    matches = [(name, str(own)) for name, own in (match or {}).items()]
    matches = matches or [(own, own) for own in headers if own not in others]
    if not matches:
        raise ValueError('say what the data measure, as in match={"theta0": "angle"}')
    name, text = name_and_text(data, "the data", others + [column for _, column in matches])
    columns = (name, text, str(time), matches, None if trial is None else str(trial))
    draft, wanted = (
        Scene(scene, set)._draft,
        [keys] if isinstance(keys, str) else list(map(dotted, keys)),
    )
    with Work() as work:
        fitted = _core.fit(draft, columns, wanted, piece, work)
    return Fit(fitted)
