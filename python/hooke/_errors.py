"""The exceptions, and the warning."""


class SceneError(ValueError):
    """A scene is wrong, or does not suit what is asked of it.

    Attributes:
        key: The key at fault, as `model.masses`, if one is.
        line: Its line in the scene's text, if it has one.
    """

    def __init__(self, message: str, key: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.key, self.line = key, line


class SimulationError(RuntimeError):
    """A simulation has failed, as when its state grows without bound."""


class NotFoundError(RuntimeError):
    """A search has found nothing. The message says what to try."""


class CheckpointError(ValueError):
    """A checkpoint is damaged, or is of other work. Its file is left as it was."""


class HookeWarning(UserWarning):
    """A result may be wrong, or a part of it is missing."""
