"""Under mpiexec: the megabytes that a process sends in one more step of a fit, on average."""

import sys
from collections.abc import Iterator
from pathlib import Path

from mpi4py import MPI

import driftmf as dm
from driftmf import mpi
from driftmf.mpi import cluster

folder = Path(sys.argv[1])
moved = 0
pieces = cluster._pieces


def counted_pieces(views: cluster.Views) -> Iterator[tuple[int, memoryview]]:
    global moved
    moved += sum(len(view) for view in views if view is not None)
    return pieces(views)


def sent_by(model: dm.Model) -> float:
    before = moved
    mpi.fit(model, data, folder / "model")
    # Each byte was counted by its sender and its receiver.
    return MPI.COMM_WORLD.allreduce(moved - before) / 2 / MPI.COMM_WORLD.size / 1e6


cluster._pieces = counted_pieces
data = mpi.load(folder / "ratings", folder / "trust.parquet", period="1y")
dmf = {"rank": 16, "social": 1.0, "tol": 0, "epochs": 2, "solver_tol": 0, "solver_iterations": 1}
ranker = {"tol": 0, "epochs": 6, "regularization": 1.5, "decay": 0.7, "graph_weight": 0}
base = sent_by(dm.DMF(**dmf))
steps = {
    "a DMF epoch": sent_by(dm.DMF(**dmf | {"epochs": 3})) - base,
    "a CG iteration": sent_by(dm.DMF(**dmf | {"solver_iterations": 2})) - base,
    "a Ranker sweep": sent_by(dm.Ranker(**ranker | {"epochs": 7})) - sent_by(dm.Ranker(**ranker)),
}
if MPI.COMM_WORLD.rank == 0:
    print(*(f"{what} {megabytes}" for what, megabytes in steps.items()), sep="\n")
