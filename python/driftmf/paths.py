"""Paths as the core takes them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]


def native_path(path: FilePath) -> bytes:
    return os.fsencode(Path(path).expanduser())
