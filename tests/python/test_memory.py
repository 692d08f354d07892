"""Refusals, against the formulas of docs/scale.md."""

import re
import subprocess
import sys

import duckdb
import numpy as np
import pytest

import driftmf as dm


def run_within(megabytes, program, *arguments):
    """What a program prints, with this much address space beyond what it has after its imports."""
    limit = (
        "import duckdb, resource, sys, driftmf as dm;"
        "duckdb.connect().execute('SELECT 1');"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize();"
        f"resource.setrlimit(resource.RLIMIT_AS, (used + {megabytes} * 10**6, -1))\n"
    )
    command = [sys.executable, "-c", limit + program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False).stderr


def estimate(message):
    return 1e9 * float(re.search(r"needs about (\S+) GB", str(message))[1])


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_file_that_is_too_large_is_refused_before_it_is_read(tmp_path):
    rows, path = 3_000_000, tmp_path / "ratings.parquet"
    query = f"SELECT 1 AS user, 2 AS item, 3 AS rating FROM range({rows})"
    duckdb.connect().execute(f"COPY ({query}) TO ?", [str(path)])
    errors = run_within(1000, "dm.load([sys.argv[1]] * 100)", path)
    assert "MemoryError: loading" in errors
    assert "load fewer rows" in errors
    assert estimate(errors) == pytest.approx(100 * rows * (3 * 8 + 36), rel=0.01)


def test_a_fit_that_is_too_large_is_refused_with_the_documented_estimate():
    users, items, periods, rank = 20_000, 50, 10_000, 1024
    user = np.arange(users)
    data = dm.load(
        {"user": user, "item": user % items, "rating": user % 5, "period": user % periods}
    )
    with pytest.raises(MemoryError, match="lower the rank, or use longer periods") as refusal:
        dm.DMF(rank=rank, threads=1).fit(data)
    assert estimate(refusal.value) == pytest.approx(20 * users * periods * (rank + 1), rel=0.25)
