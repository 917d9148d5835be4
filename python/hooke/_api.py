"""The names that `hooke` has."""

from ._errors import CheckpointError, HookeWarning, NotFoundError, SceneError, SimulationError
from ._fit import Fit, fit
from ._ivp import OdeResult, OdeSolution, solve_ivp
from ._run import Run, run
from ._scene import Scene, scenes
from ._simulation import Simulation
from ._sound import Sound, sound
from ._studies import Exponents, Modes, Orbit, Spectrum, find, lyapunov, modes, orbit, spectrum
from ._sweep import over_time, section, sweep
from ._sympy import from_sympy
from ._table import Table
from ._work import options

__all__ = [
    "CheckpointError",
    "Exponents",
    "Fit",
    "HookeWarning",
    "Modes",
    "NotFoundError",
    "OdeResult",
    "OdeSolution",
    "Orbit",
    "Run",
    "Scene",
    "SceneError",
    "Simulation",
    "SimulationError",
    "Sound",
    "Spectrum",
    "Table",
    "find",
    "fit",
    "from_sympy",
    "lyapunov",
    "modes",
    "options",
    "orbit",
    "over_time",
    "run",
    "scenes",
    "section",
    "solve_ivp",
    "sound",
    "spectrum",
    "sweep",
]
