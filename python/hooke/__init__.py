"""A real-time mechanics lab: scenes under any integrator, studies of them, and `solve_ivp`.

>>> import hooke
>>> result = hooke.run("double-pendulum", set={"run.duration": 2})
>>> result.status, len(result["theta0"])
('finished', 1001)

Wherever a scene is asked for, it may be a built-in one's name, a path, TOML text, a dict or a
`Scene`, and `set` changes its keys. Long work shows its progress, lets other threads run, and ends
on Ctrl-C.
"""

import importlib
from typing import TYPE_CHECKING

from ._core import VERSION

__version__: str = VERSION

if TYPE_CHECKING:
    from ._api import *
else:
    # The `hooke` command is in this package too, and must not wait for NumPy to be imported.
    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            api = importlib.import_module("._api", __name__)
            globals().update({own: getattr(api, own) for own in [*api.__all__, "__all__"]})
        if name not in globals():
            raise AttributeError(f"module 'hooke' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
