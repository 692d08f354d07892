"""Checkpoints of long fits."""

from __future__ import annotations

from typing import NamedTuple

from driftmf import _core
from driftmf.paths import FilePath, native_path


class Checkpoint(NamedTuple):
    """Where and how often a fit writes its state. The same fit, run again, resumes from it."""

    folder: FilePath
    seconds: float | None = None
    """Of work between two checkpoints; by default 600."""
    keep: bool = False
    """Leaves the files when the fit ends, as until the model has been saved."""

    def remove(self) -> None:
        """Delete the checkpoint's files, and nothing else in the folder."""
        _core.remove_checkpoint(native_path(self.folder))


def native_checkpoint(checkpoint: Checkpoint | FilePath | None) -> _core.Checkpoint:
    native = _core.Checkpoint()
    if checkpoint is None:
        return native
    given = checkpoint if isinstance(checkpoint, Checkpoint) else Checkpoint(checkpoint)
    native.folder, native.keep = native_path(given.folder), given.keep
    if given.seconds is not None:
        native.seconds = given.seconds
    return native
