import pickle
import threading

import numpy as np
import pytest

from islr_py.errors import DataError
from islr_py.numerics.draws import runif, set_seed
from islr_py.numerics.random import RandomStream, recorded_seed, stream, using
from tests.support import assert_matches, r_results


def describe(case):
    return "-".join(str(case[key]) for key in ("n", "size", "replace", "period", "power"))


@pytest.mark.parametrize("case", r_results("random")["samples"], ids=describe)
def test_sample_draws_what_r_draws_and_leaves_the_same_state(case):
    n, prob = int(case["n"]), None
    if case["period"]:
        prob = (np.arange(1, n + 1) * 37 % case["period"]) ** case["power"]
    source = RandomStream(case["seed"])
    drawn = source.sample(n, case["size"], case["replace"], prob)
    assert_matches(drawn, case["drawn"], rtol=0)
    assert np.sum(drawn % 1009 * (np.arange(1, len(drawn) + 1) % 1013)) == case["checksum"]
    assert_matches(source.uniform(1)[0], case["after"], rtol=1e-14)


def test_a_seeded_stream_leaves_the_shared_one_alone():
    set_seed(1)
    stream(7).uniform(10)
    assert stream().uniform(3).tolist() == RandomStream(1).uniform(3).tolist()
    assert recorded_seed(None) == 1


def test_without_a_seed_streams_differ():
    set_seed(None)
    drawn = runif(4).tolist()
    assert drawn != RandomStream().uniform(4).tolist()
    assert drawn == runif(4, seed=recorded_seed(None)).tolist()


def test_using_redirects_draws_and_seeding_only_inside_the_block():
    set_seed(1)
    with using(RandomStream(2)):
        assert runif(2).tolist() == runif(2, seed=2).tolist()
        set_seed(3)
    assert runif(2).tolist() == runif(2, seed=1).tolist()


def test_using_does_not_reach_other_threads():
    set_seed(1)
    drawn = []
    with using(RandomStream(2)):
        thread = threading.Thread(target=lambda: drawn.extend(runif(2)))
        thread.start()
        thread.join()
    assert drawn == runif(2, seed=1).tolist()


def test_a_pickled_stream_carries_on():
    source = RandomStream(5)
    source.normal(7)
    assert pickle.loads(pickle.dumps(source)).seeds(3) == source.seeds(3)


def test_seeds_start_other_streams():
    seeds = RandomStream(1).seeds(50)
    assert len({RandomStream(seed).uniform(1)[0] for seed in seeds}) == 50


def test_an_empty_sample_takes_no_draw():
    source = RandomStream(1)
    assert source.sample(0).size == source.sample(5, 0, True).size == 0
    assert source.uniform(1) == RandomStream(1).uniform(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, 4), "replace=True"),
        ((0, 1, True), "nothing to sample"),
        ((3, -1), "size= must be at least 0"),
        ((3, 1.5), "whole number"),
        ((3, 10**12, True), "size= must be at most"),
        ((3, 2, "FALSE"), "True or False"),
        ((3, 2, False, [1, 2]), "3 weights"),
        ((3, 2, False, [1, -2, 1]), "-2.0 at position 1"),
        ((3, 2, False, [1, np.nan, 1]), "nan at position 1"),
        ((3, 2, False, [1, 0, 0]), "1 weight above zero"),
        ((3, 2, True, [0, 0, 0]), "0 weights above zero"),
        ((2, 2, True, ["a", "b"]), "must hold numbers"),
    ],
)
def test_bad_samples_are_refused(arguments, message):
    with pytest.raises(DataError, match=message):
        RandomStream(1).sample(*arguments)


@pytest.mark.parametrize("seed", [1.5, "1", 2**31, True])
def test_bad_seeds_are_refused(seed):
    with pytest.raises(DataError, match="seed="):
        RandomStream(seed)
