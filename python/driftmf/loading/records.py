"""Reads one table of ratings, edges or queries into the columns that the core takes."""

from __future__ import annotations

from typing import Any

from driftmf import _core
from driftmf._core import DataError
from driftmf.loading.ids import to_ids
from driftmf.loading.interrupts import interruptible
from driftmf.loading.numbers import to_numbers, to_periods
from driftmf.loading.raw_table import RawTable, Use
from driftmf.loading.roles import Columns, ask, assign_roles
from driftmf.loading.schemas import RATINGS, TRUST, Schema
from driftmf.loading.sources import Part, as_part, open_table
from driftmf.loading.times import check_time_format, to_times


@interruptible()
def read_records(
    source: Any,
    schema: Schema,
    columns: Columns | None = None,
    *,
    time_format: str | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """The converted columns by role, with `time_unit` beside `time`."""
    check_time_format(time_format)
    table = open_table(source, schema, columns, encoding)
    if table.width == 0:
        raise DataError(f"{table.title} is empty")
    roles = assign_roles(table, schema, columns)
    uses: dict[int, Use] = {
        position: "label" if role in schema.ids else "number" if role == schema.value else "time"
        for role, position in roles.items()
    }
    if "time" in roles and "%" in (time_format or ""):
        uses[roles["time"]] = "label"
    _require_memory(table, schema, len(uses), as_part(source))
    raw = table.read(uses)

    records: dict[str, Any] = {}
    for role in filter(roles.__contains__, schema.names):
        column = raw.pop(roles[role])
        with table.naming_bad_values(roles[role], role):
            if role in schema.ids:
                records[role] = to_ids(column)
            elif role == "time":
                records["time"], records["time_unit"] = to_times(column, time_format)
            else:
                records[role] = to_periods(column) if role == "period" else to_numbers(column)

    if not table.names and not time_format and _may_be_periods(records, "time"):
        roles["period"] = roles.pop("time")
        problem = (
            f"column {roles['period']} holds period numbers, not times (else pass time_format)"
        )
        raise ask(table, schema, problem, roles)
    if not table.names and not columns and _may_be_periods(records, "weight"):
        problem = f"column {roles['weight']} has no name, and could hold weights or periods"
        raise ask(table, schema, problem, roles)
    return records


def _require_memory(table: RawTable, schema: Schema, columns: int, part: Part) -> None:
    """Before any row is read, as the system might kill a process that reads too many."""
    rows = table.rows_on_disk()
    built = _core.loading_bytes(
        rows * (schema is RATINGS), rows * (schema is TRUST), part.processes > 1
    )
    needed = (8 * columns * rows + built) * part.sharing_memory
    _core.require_memory(
        needed, f"loading {table.title}", "load fewer rows, or use several machines"
    )


def _may_be_periods(records: dict[str, Any], role: str) -> bool:
    """Whether a column holds only small whole numbers (for times, each in many rows)."""
    values = records.get(role)
    if values is None or values.min(initial=0) < 0:
        return False
    most = min(len(values) / 10, 1000) if role == "time" else 1000
    return bool(1 < values.max(initial=0) <= most and (values % 1 == 0).all())
