"""A fitted C++ model, with its ids as arrays."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftmf import _core
from driftmf.data import read_only
from driftmf.loading import optional_ids
from driftmf.progress import progress
from driftmf.table import Table


class Fitted:
    """Replaced whole by a fit or an update, so that a query never mixes two models."""

    def __init__(self, core: _core.Model) -> None:
        self.core = core

    def __getstate__(self) -> bytes:
        return _core.model_to_bytes(self.core)

    def __setstate__(self, file: bytes) -> None:
        self.core = _core.model_from_bytes(file)

    def __deepcopy__(self, memo: dict[int, Any]) -> Fitted:
        return self  # It never changes.

    @cached_property
    def users(self) -> NDArray[Any]:
        return read_only(self.core.users())

    @cached_property
    def items(self) -> NDArray[Any]:
        return read_only(self.core.items())


class Ranked(Table):
    """Lists as one long table, best first, with `rank` counting from 1."""

    fallback: NDArray[np.bool_]
    """For each row, whether its list is a fallback for an id with no training rating."""

    def __init__(
        self, lists: _core._Lists, asked: dict[str, _core._Ids], name: str, ids: NDArray[Any]
    ) -> None:
        start, index, score, fallback = lists
        query = np.repeat(np.arange(len(fallback)), start[1:] - start[:-1])
        rank = np.arange(1, len(index) + 1) - start[query]
        owners = {role: id_array(column)[query] for role, column in asked.items()}
        super().__init__(owners | {"rank": rank, name: ids[index], "score": score})
        self.fallback = fallback[query] != 0


class Explained(Table):
    """Pairs, their scores, and the parts that add up to those."""

    fallback: NDArray[np.bool_]
    """For each row, whether its user or item has no training rating."""

    def __init__(self, pairs: Mapping[str, _core._Ids], parts: dict[str, NDArray[Any]]) -> None:
        self.fallback = parts.pop("fallback") != 0
        rows = len(self.fallback)
        ids = {role: np.resize(id_array(column), rows) for role, column in pairs.items()}
        super().__init__(ids | parts)


def recommend(
    core: _core.Model | _core.ModelShard,
    asked: _core._Ids,
    items: NDArray[Any],
    k: int,
    allow: Any,
    deny: Any,
    exclude_seen: bool,
) -> Ranked:
    with progress() as report:
        lists = core.recommend(
            asked, k, exclude_seen, optional_ids(allow), optional_ids(deny), report
        )
    return Ranked(lists, {"user": asked}, "item", items)


def id_array(column: _core._Ids) -> NDArray[Any]:
    if isinstance(column, tuple):
        codes, labels = column
        return id_array(labels)[codes]
    return np.array(column, dtype=object) if isinstance(column, list) else column
