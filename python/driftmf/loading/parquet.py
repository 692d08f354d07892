"""Parquet files, read a column at a time so that memory holds little beyond the result."""

from __future__ import annotations

import glob
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

import duckdb
import numpy as np

from driftmf._core import DataError
from driftmf.loading import sql
from driftmf.loading.columns import Column
from driftmf.loading.raw_table import SAMPLE_ROWS, RawTable, Use

_INTEGERS = {
    sign + size for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
}


class ParquetTable(RawTable):
    """The rows of the files in turn, or one of several processes' even share of them."""

    def __init__(self, paths: list[Path], title: str, process: int = 0, processes: int = 1) -> None:
        self._first_row = 0
        self._processes = processes
        self.title = title
        self._paths = paths
        self._connection = sql.connect()
        keys = {tuple(re.findall(r"([^/=]+)=[^/]*/", path.absolute().as_posix())) for path in paths}
        self._partition_names = set().union(*keys)
        if len(keys) > 1:
            raise DataError(f"{title}: the files are not all partitioned by the same columns")
        with self._reading():
            files = self._connection.sql(own := self._select(paths))
            self.names = list(files.columns)
            self.width = len(self.names)
            self._types = list(map(str, files.types))
            files.create_view("files")
            if processes > 1:
                own = self._select_share(process, processes)
            self._connection.sql(own).create_view("own")
            aliases = ", ".join(f"c{i}" for i in range(self.width))
            self._connection.execute(f"CREATE VIEW source({aliases}) AS FROM own")

    def _select(self, paths: list[Path]) -> str:
        # By name, since parts may order their columns differently or widen their types.
        # Folders such as date=2020-03-14 add a column, as text, since 007 is not 7.
        # A view takes no parameters, so the paths are quoted.
        literals = ", ".join("'" + _literal(path).replace("'", "''") + "'" for path in paths)
        return (
            f"FROM read_parquet([{literals}], union_by_name = true, "
            f"hive_types_autocast = false, hive_partitioning = {bool(self._partition_names)})"
        )

    def _select_share(self, process: int, processes: int) -> str:
        starts = self._file_starts
        begin, end = (starts[-1] * at // processes for at in (process, process + 1))
        self._first_row = begin
        head: list[str] = []
        whole: list[Path] = []
        tail: list[str] = []
        for path, (start, stop) in zip(self._paths, pairwise(starts), strict=True):
            if begin <= start < stop <= end:
                whole.append(path)
            elif (rows := min(stop, end) - max(start, begin)) > 0:
                cut = f"{self._select([path])} LIMIT {rows} OFFSET {max(begin - start, 0)}"
                (head if start < begin else tail).append(cut)
        # The first part has no rows, and gives the columns and types of all files.
        parts = ["FROM files LIMIT 0", *head, *([self._select(whole)] if whole else []), *tail]
        return " UNION ALL BY NAME ".join(f"({part})" for part in parts)

    @cached_property
    def _file_starts(self) -> list[int]:
        query = "SELECT count(*) FROM read_parquet(?)"
        counts = (int(sql.fetch(self._connection, query, _literal(p))[0]) for p in self._paths)
        return [0, *accumulate(counts)]

    def sample(self) -> list[list[str]]:
        query = f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM files LIMIT {SAMPLE_ROWS}"
        with self._reading():
            return list(map(list, self._connection.execute(query).fetchall()))

    def read(self, wanted: Mapping[int, Use]) -> dict[int, Column]:
        with self._reading():
            return {position: self._column(position, use) for position, use in wanted.items()}

    def rows_on_disk(self) -> int:
        with self._reading():
            return (
                int(sql.fetch(self._connection, "SELECT count(*) FROM files")[0]) // self._processes
            )

    def locate(self, row: int) -> tuple[str, str]:
        row += self._first_row
        file = min(bisect_right(self._file_starts, row), len(self._paths)) - 1
        return f"{self._paths[file]}, row {row - self._file_starts[file]} (counting from 0)", ""

    def _column(self, position: int, use: Use) -> Column:
        name, kind = f"c{position}", self._types[position]
        if kind.startswith(("TIMESTAMP", "DATE")):
            times = sql.fetch(self._connection, f"SELECT epoch_us({name}) FROM source")
            return np.asarray(times.filled(np.iinfo(np.int64).min)).view("datetime64[us]")
        decimal = kind.startswith("DECIMAL")
        if kind in _INTEGERS | {"FLOAT", "DOUBLE", "BOOLEAN"} or (decimal and use == "number"):
            values = sql.fetch(self._connection, f"SELECT {name} FROM source")
            if not np.ma.is_masked(values):
                return np.asarray(values.data)
            if use != "label":
                return np.where(values.mask, np.nan, values.data)
        untyped = decimal or self.name(position) in self._partition_names
        text = sql.SqlText(self._connection, f"{name}::VARCHAR", untyped=untyped)
        # Reading it through now reports a damaged page as such.
        self._connection.execute(f"SELECT max(strlen({name}::VARCHAR)) FROM source")
        return text

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except duckdb.OutOfMemoryException as error:
            raise MemoryError(sql.reason(error)) from None
        except duckdb.Error as error:
            raise DataError(
                f"{self.title} cannot be read as Parquet: {sql.reason(error)}"
            ) from None


def _literal(path: Path) -> str:
    """A path that DuckDB takes neither as a pattern nor as an address."""
    return glob.escape(str(path.absolute()))
