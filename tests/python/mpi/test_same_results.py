import sys
from functools import cache

import numpy as np
import pytest

import driftmf as dm
from model_files import read_arrays
from mpi import cases
from mpi.launching import run

DATA_ARRAYS = ("users.", "items.", "periods.", "ratings.", "trust.", "revisions.", "cleaning.")


@pytest.fixture(scope="module", params=[2, 4])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    code, _, errors = run(request.param, sys.executable, "-m", "mpi4py", cases.__file__, folder)
    assert code == 0, errors
    return folder


@cache
def alone(name):
    tables, model = cases.CASES[name]
    ratings, trust, reading = tables()
    data = dm.load(ratings, trust, **reading)
    return data, model.fit(data)


@pytest.mark.parametrize("name", cases.CASES)
def test_the_model_is_that_of_one_process(name, folder, tmp_path):
    data, expected = alone(name)
    assert (folder / f"{name}.txt").read_text() == repr(data)
    expected.save(tmp_path / "alone")
    arrays, wanted = read_arrays(folder / name), read_arrays(tmp_path / "alone")
    assert arrays.keys() == wanted.keys()
    for array in (array for array in arrays if array.startswith(DATA_ARRAYS)):
        np.testing.assert_allclose(arrays[array], wanted[array], rtol=1e-12, err_msg=array)

    model = dm.load_model(folder / name)
    random = np.random.default_rng(0)
    users, items = random.choice(data.users, 3000), random.choice(data.items, 3000)
    for part in ("score", "trusted"):
        found, wanted = (m.explain(users, items)[part] for m in (model, expected))
        np.testing.assert_allclose(found, wanted, atol=1e-3)
    if data.summary.has_ratings and model.method != "ranker":
        for time in (None, "2001-06-01") if len(data.periods) > 1 else (None,):
            found, wanted = (
                m.predict(users, items, time, return_std=True) for m in (model, expected)
            )
            np.testing.assert_allclose(found, wanted, atol=1e-3)


def test_the_cases_reach_the_graph():
    assert alone("dmf")[1].chosen_["social"] > 0
    assert alone("dmf")[1].chosen_["solver_iterations"] > 0
    assert alone("ranker described")[1].chosen_["weight.trusted_picks"] > 0
    assert alone("ranker timeless")[1].chosen_["validation"] == "holdout"


@pytest.mark.parametrize("name", cases.CASES)
def test_lists_are_those_of_the_whole_model(name, folder):
    model = dm.load_model(folder / name)
    for question, arguments in cases.questions(model).items():
        found = np.load(folder / f"{name} {question}.npz", allow_pickle=True)
        wanted = model.recommend(**arguments)
        for column in wanted:
            np.testing.assert_array_equal(found[column], wanted[column])
        np.testing.assert_array_equal(found["fallback"], wanted.fallback)


@pytest.mark.parametrize("name", ["dmf", "ranker", "auto"])
def test_the_model_can_be_updated(name, folder):
    new = {"user": [1, 9000], "item": [2, 3], "rating": [5, 1], "time": ["2004-12-01"] * 2}
    assert 9000 in dm.load_model(folder / name).update(new).users_
